"""The live page: its cost to a training, its time for a camera frame, and "unknown" (2 min)."""

import json
import random
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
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
        self.view: dict[str, Any] = {"edition": ""}

    def look(self, model: str, pixels: bytes = b"", **what: object) -> float:
        """The seconds that the whole reply took."""
        body = (
            json.dumps({"look": {"diagram": self.view["edition"], **what}}).encode()
            + b"\n"
            + pixels
        )
        start = time.perf_counter()
        self.connection.request("POST", f"/{model}?{self.address.query}", body)
        reply = self.connection.getresponse().read()
        seconds = time.perf_counter() - start
        self.view = json.loads(reply)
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


def taught(bench: Bench, views: Any, seed: int) -> list[float]:
    """Teaches every second view of three objects, and asks for the rest and for five others."""
    # The limit of "unknown" was chosen on the objects with even numbers.
    objects = np.random.default_rng(seed).permutation(range(1, len(views), 2))[:8]
    rgba = np.full((*views.shape[:-1], 4), 255, np.uint8)
    rgba[..., :3] = views
    with watching(bench, "--pace=1") as (page, _):

        def answer(view: Any, name: str | None = None) -> Any:
            page.look("teach", view.tobytes(), size=view.shape[1::-1], teach=name)
            return page.view["answer"]

        for number in objects[:3]:
            for view in rgba[number, ::2]:
                answer(view, str(number))
        page.look("teach")
        known = [(str(it), answer(view)) for it in objects[:3] for view in rgba[it, 1::2]]
        others = [answer(view) for it in objects[3:] for view in rgba[it, 1::2]]
    # The control marks as many known views, the least confident ones.
    marked = sum(it["unknown"] for _, it in known)
    limit = sorted(max(p for _, p in it["classes"]) for _, it in known)[min(marked, len(known) - 1)]
    return [
        statistics.mean(it["label"] == name and not it["unknown"] for name, it in known),
        statistics.mean(it["unknown"] for it in others),
        statistics.mean(max(p for _, p in it["classes"]) < limit for it in others),
    ]


def unknown(bench: Bench, path: Path) -> None:
    heading("Objects", "Taught ones named", "Others marked unknown", "By confidence")
    views = np.load(path)["views"]
    shares = 100 * np.array([taught(bench, views, seed) for seed in range(bench.seeds)])
    row(path.stem, *(f"{it.mean():.0f}% ± {it.std():.0f}" for it in shares.T))


def main(bench: Bench) -> None:
    if bench.coil:
        unknown(bench, bench.coil)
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
