"""`areanet stream` with the flagship: its delay, and 5 million frames of learning (3 min).

It needs Linux and safetensors. --time-factor multiplies the frames.
"""

import itertools
import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from harness.bench import Bench, Failed, resident_megabytes
from harness.mnist import read_mnist
from harness.table import figure, heading, row
from safetensors.numpy import load_file

PARTS = 10
WARM_UP = 100


@contextmanager
def piped(command: list[str]) -> Iterator[tuple[int, IO[bytes], IO[bytes]]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        yield process.pid, process.stdin, process.stdout
    if process.returncode:
        raise Failed(f"the stream ended with {process.returncode}")


def delay(name: str, command: list[str], lines: list[bytes]) -> None:
    """Each frame is written only once the last answer has been read."""
    times = []
    with piped(command) as (_, frames, answers):
        for line in lines:
            began = time.perf_counter()
            frames.write(line)
            frames.flush()
            answer = answers.readline()
            times.append(1e3 * (time.perf_counter() - began))
            assert "label" in json.loads(answer), answer
    row(name, *map(figure, np.percentile(times[WARM_UP:], [50, 99])))


def endure(command: list[str], lines: list[bytes], labels: list[str], part_size: int) -> None:
    heading("Frames", "Frames a second", "Resident MB", "Accuracy")
    with piped(command) as (pid, frames, answers):

        def supply() -> None:
            frames.writelines(itertools.islice(itertools.cycle(lines), PARTS * part_size))
            frames.flush()

        threading.Thread(target=supply, daemon=True).start()
        pairs = zip(answers, itertools.cycle(labels))
        for part in range(1, PARTS + 1):
            began, marked = time.perf_counter(), itertools.islice(pairs, part_size)
            right = sum(json.loads(answer)["label"] == label for answer, label in marked)
            sizes = part_size / (time.perf_counter() - began), resident_megabytes(pid)
            row(f"{part * part_size:,}", *map(figure, sizes), f"{right / part_size:.2%}")


def require_sound(before: Path, after: Path, frames: int) -> None:
    old, new = load_file(before), load_file(after)
    if (counted := (new["clock"] - old["clock"]).tolist()) != [frames, frames]:
        raise Failed(f"the model counted {counted} of {frames} frames")
    for name, array in new.items():
        if not np.isfinite(array).all() or (name.endswith("wins") and (array < old[name]).any()):
            raise Failed(f"{name} has overflowed")


def main(bench: Bench) -> None:
    part_size = round(500_000 * bench.time_factor)
    images, labels = (it[: PARTS * part_size] for it in read_mnist("train"))
    objects = ({"frame": a.tolist(), "label": int(b)} for a, b in zip(images, labels))
    lines = [f"{json.dumps(it, separators=(',', ':'))}\n".encode() for it in objects]
    with tempfile.TemporaryDirectory() as scratch:
        run, short, long = (Path(scratch) / name for name in ("run", "short", "long"))
        bench.run("mnist", {}, keep=run)
        stream = [bench.binary, "stream", str(run)]
        heading("Delay, ms", "Median", "99% within")
        delay("predicting", stream, lines[:5000])
        delay("learning", [*stream, "--learn", f"--out={short}"], lines[:5000])
        endure([*stream, "--learn", f"--out={long}"], lines, list(map(str, labels)), part_size)
        require_sound(run / "model.safetensors", long, PARTS * part_size)
