import json
import os
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import areanet

ROOT = Path(__file__).resolve().parents[2]
#: Where scripts/develop leaves the command and the Rust examples.
BUILT = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
SMALL = {"layers": [{"areas": 16, "area_size": 16}]}


@pytest.fixture(autouse=True)
def offline_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AREANET_OFFLINE", "1")


@pytest.fixture(scope="session")
def sample():
    """A thousand pictures of digits, and their labels."""
    pictures, labels = areanet.load_data("sample")
    return pictures[:1000], labels[:1000]


@pytest.fixture
def fitted(sample):
    return areanet.AreaNetClassifier(SMALL).fit(*sample)


def command(*words, status=0):
    """Runs the Rust binary, and gives its stdout or, where it is to fail, its stderr."""
    done = subprocess.run([BUILT / "areanet", *words], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def figures(*words):
    return json.loads(command(*words, "--json"))


class Watched:
    """A running `areanet watch`."""

    def __init__(self, *words):
        started = [BUILT / "areanet", "watch", "--port=0", "--threads=1", *words]
        self.process = subprocess.Popen(started, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self.port, self.query = urlsplit(self.url).port, urlsplit(self.url).query

    def request(self, method, path, body=None, headers=()):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, dict(headers))
            reply = connection.getresponse()
            return reply.status, reply.read()

    def post(self, order, model="watch", pixels=b""):
        body = json.dumps(order).encode() + b"\n" + pixels
        return self.request("POST", f"/{model}?{self.query}", body)

    def ask(self, order, model="watch", pixels=b""):
        status, body = self.post(order, model, pixels)
        assert status == 200, body
        return body if order == "save" else json.loads(body)

    def look(self, **what):
        return self.ask({"look": what})

    def until(self, is_reached):
        """The first view whose status is as wanted."""
        deadline = time.monotonic() + 60
        while not is_reached((view := self.look())["status"]):
            assert time.monotonic() < deadline, view["status"]
            time.sleep(0.02)
        return view

    def digest(self):
        """Waits for the end of the training."""
        return next(line.split()[1] for line in self.process.stdout if line.startswith("digest"))

    def end(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def watch():
    started = []
    yield lambda *words: started.append(Watched(*words)) or started[-1]
    for watched in started:
        if watched.process.returncode is None:
            watched.end()
