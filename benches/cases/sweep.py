"""What a sweep of 100 short jobs adds to their own time, and what a second job gains (2 min)."""

import json
import tempfile

from harness.bench import Bench, Figures, measure
from harness.table import figure, heading, median, row


def sweep(bench: Bench, jobs: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--vary=layers.0.area_size=16,24,32,48,64", "--seeds=20", *bench.set_options({})]
        options += [f"--jobs={jobs}", "--threads=1", f"--out={folder}", "--json"]
        done = measure(bench.binary, "sweep", "sample", *options)
    inside = sum(it["train_seconds"] + it["test_seconds"] for it in json.loads(done.output))
    return {"seconds": done.seconds, "overhead": done.seconds / inside}


def main(bench: Bench) -> None:
    alone, paired = zip(*((sweep(bench, 1), sweep(bench, 2)) for _ in range(3)))
    seconds = median(alone, "seconds")
    heading("One job at a time, s", "÷ the jobs' training and testing", "Speed-up of `--jobs 2`")
    row(*map(figure, [seconds, median(alone, "overhead"), seconds / median(paired, "seconds")]))
