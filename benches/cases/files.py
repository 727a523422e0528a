"""Loading, saving and reporting a small model and a large one, from start to exit (15 s)."""

import tempfile
from pathlib import Path

from harness.bench import Bench, measure
from harness.table import figure, heading, row
from harness.workloads import WORKLOADS


def main(bench: Bench) -> None:
    heading("Model", "Work", "Seconds", "Peak MB")
    for name in bench.wanted(["flagship", "10 million connections"]):
        with tempfile.TemporaryDirectory() as scratch:
            run = Path(scratch) / "run"
            bench.run("mnist", WORKLOADS[name].settings(Path(scratch)), keep=run)
            test = [f"--threads={bench.threads}", "--set=test.max_frames=1"]
            train = ["--train=sample", "--set=train.max_frames=1", f"--out={run}-more"]
            for work, words in {
                "load and test a frame": ["eval", str(run), "sample", *test],
                "load, save and report": ["run", f"--from={run}", *train, *test],
                "report": ["report", str(run)],
            }.items():
                done = measure(bench.binary, *words)
                row(name, work, figure(done.seconds), figure(done.peak_megabytes))
