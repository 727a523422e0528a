"""What an open page costs a training at full pace, and how soon a camera frame is answered (2 min)."""

import json
import random
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from harness.bench import Bench, Failed, Settings
from harness.table import heading, row

#: Seconds between the page's requests: for a stream, and for a camera.
STREAM, CAMERA = 0.22, 0.033
CONFIGS: dict[str, Settings] = {"sample": {"train.passes": 10}, "mnist": {"train.passes": 2}}


class Page:
    """Asks what the page asks, with no browser to take a core from the learner."""

    def __init__(self, url: str) -> None:
        self.address = urlsplit(url)
        self.connection = HTTPConnection(self.address.netloc)
        self.edition = ""

    def look(self, model: str, pixels: bytes = b"", **what: object) -> float:
        """The seconds that the whole reply took."""
        body = json.dumps({"look": {"diagram": self.edition, **what}}).encode() + b"\n" + pixels
        start = time.perf_counter()
        self.connection.request("POST", f"/{model}?{self.address.query}", body)
        reply = self.connection.getresponse().read()
        seconds = time.perf_counter() - start
        self.edition = json.loads(reply)["edition"]
        return seconds


@contextmanager
def watching(bench: Bench, *words: str) -> Iterator[tuple[Page, Iterator[str]]]:
    command = [bench.binary, "watch", f"--threads={bench.threads}", *words]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert child.stdout
    try:
        if not (url := child.stdout.readline().strip()):
            raise Failed(f"{' '.join(command)} did not start")
        yield Page(url), child.stdout
    finally:
        child.kill()
        child.wait()


def watched(bench: Bench, config: str) -> tuple[float, str]:
    """The seconds and the digest of a training that a page looks at."""
    options, done = bench.set_options(CONFIGS[config]), threading.Event()
    with watching(bench, config, "--pace=full", *options) as (page, lines):

        def look() -> None:
            while not done.wait(max(0, STREAM - page.look("watch"))):
                pass

        looker = threading.Thread(target=look)
        looker.start()
        seconds, digest = float(next(lines).split()[-2]), next(lines).split()[1]
        done.set()
        looker.join()
    return seconds, digest


def camera(page: Page, names: list[str | None]) -> list[float]:
    times = []
    for name in names:
        pixels = bytearray(random.randbytes(4 * 128 * 128))
        pixels[3::4] = b"\xff" * 128 * 128
        times.append(page.look("teach", bytes(pixels), size=[128, 128], teach=name))
        time.sleep(max(0, CAMERA - times[-1]))
    return sorted(times)


def main(bench: Bench) -> None:
    heading("Config", "`run`", "`watch`", "Ratio")
    for config in bench.wanted(CONFIGS):
        pairs = []
        for _ in range(3 * bench.seeds):
            run = bench.run(config, {**CONFIGS[config], "record.checkpoint_seconds": 3600})
            seconds, digest = watched(bench, config)
            if digest != run["model_digest"]:
                raise Failed(f"watching {config} changed its digest")
            pairs.append((run["train_seconds"], seconds, seconds / run["train_seconds"]))
        alone, looked_at, ratio = map(statistics.median, zip(*pairs))
        row(f"`{config}`", f"{alone:.2f} s", f"{looked_at:.2f} s", f"{ratio:.3f}")

    heading("Camera frame", "Median", "99th percentile", "Slowest")
    count = max(1, round(100 * bench.time_factor))
    lessons: list[str | None] = [name for name in "abc" for _ in range(count)]
    with watching(bench) as (page, _):
        for kind, names in ("taught", lessons), ("only answered", [None] * 3 * count):
            times = camera(page, list(names))
            shown = statistics.median(times), times[len(times) * 99 // 100], times[-1]
            row(kind, *(f"{1000 * seconds:.1f} ms" for seconds in shown))
