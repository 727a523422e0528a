"""The Python package beside the command, and a step beside a batch (20 s).

Run it with the Python in which `pip install .` has put a release build.
"""

import statistics

from harness.bench import Bench, Failed, Figures, timed
from harness.table import figure, heading, row

import areanet

REPEATS = 5


def against_command(bench: Bench) -> None:
    train, test = areanet.load_data("mnist"), areanet.load_data("mnist", "test")
    rounds = []
    for _ in range(REPEATS):
        run = bench.run("mnist", {})
        model = areanet.AreaNetClassifier("mnist", n_jobs=bench.threads)
        fit, predict = timed(model.fit, *train), timed(model.predict, test[0])
        if model.digest_ != run["model_digest"]:
            raise Failed("Python and the command gave different models")
        rounds.append((fit / run["train_seconds"], predict / run["test_seconds"]))
    heading("`fit` ÷ the command's training", "`predict` ÷ its testing")
    row(*(figure(statistics.median(ratios)) for ratios in zip(*rounds)))


def steps(name: str, config: str | Figures) -> None:
    pictures, labels = areanet.load_data("sample")
    model = areanet.AreaNetClassifier(config, n_jobs=1).fit(pictures, labels)
    step, frames = model.network_.step, list(pictures)

    def step_through() -> None:
        for frame in frames:
            step(frame)

    rounds = [(timed(step_through), timed(model.predict, pictures)) for _ in range(REPEATS)]
    row(name, *(figure(1e6 * statistics.median(it) / len(frames)) for it in zip(*rounds)))


def main(bench: Bench) -> None:
    against_command(bench)
    heading("Network", "A step, µs", "A frame of a batch, µs")
    steps("`mnist`", "mnist")
    steps("one small area", {"layers": [{"areas": 1, "area_size": 16}]})
