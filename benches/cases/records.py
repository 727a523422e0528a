"""The most accurate configs, and the health of each layer of `mnist-deep` (15 min)."""

import statistics

from harness.bench import Bench, Figures
from harness.table import figure, heading, mean, percent, row

RECORDS = ["mnist-best", "mnist-winner", "fashion-mnist", "fashion-mnist-best"]
RECORDS += ["cifar10", "cifar10-shallow", "cifar10-best"]
DEEP = "mnist-deep"
HEALTH = ["dead", "evenness", "active", "likeness", "accuracy"]


def health(runs: list[Figures]) -> None:
    heading("Layer", "Dead at worst", *(name.capitalize() for name in HEALTH))
    for index in range(len(runs[0]["config"]["layers"])):
        name = f"layer{index}"
        worst = max(float(it[f"{name}.dead"]) for run in runs for it in run["metrics"])
        lasts = [[float(run["metrics"][-1][f"{name}.{it}"]) for run in runs] for it in HEALTH]
        row(f"`{name}`", *(f"{it:.1%}" for it in [worst, *map(statistics.mean, lasts)]))


def main(bench: Bench) -> None:
    heading("Config", "Hidden layers", "Frames", "Label rule", "Seconds", "Accuracy")
    for config in bench.wanted([*RECORDS, DEEP]):
        runs = bench.each_seed(config, {})
        size = len(runs[0]["config"]["layers"]), f"{runs[0]['train_frames']:,}"
        seconds = figure(mean(runs, "train_seconds"))
        row(f"`{config}`", *size, f"`{runs[0]['label_rule']}`", seconds, percent(runs))
        if config == DEEP:
            health(runs)
