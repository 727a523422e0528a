import json
import os
import subprocess
from pathlib import Path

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
