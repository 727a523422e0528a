"""The most accurate configs, and what each of six layers knows (2 hours on one core)."""

import statistics

from harness.bench import Bench, Figures, built_in
from harness.table import figure, heading, mean, percent, row

RECORDS = ["mnist-best", "mnist-winner", "fashion-mnist", "fashion-mnist-best"]
RECORDS += ["cifar10-quick", "cifar10", "cifar10-shallow", "cifar10-best"]
DEEP = "mnist-deep"
GUIDED = "fashion-mnist-deep"
HEALTH = ["dead", "evenness", "active", "likeness", "accuracy"]


def health(runs: list[Figures]) -> None:
    heading("Layer", "Dead at worst", *(name.capitalize() for name in HEALTH))
    for index in range(len(runs[0]["config"]["layers"])):
        name = f"layer{index}"
        worst = max(float(it[f"{name}.dead"]) for run in runs for it in run["metrics"])
        lasts = [[float(run["metrics"][-1][f"{name}.{it}"]) for run in runs] for it in HEALTH]
        row(f"`{name}`", *(f"{it:.1%}" for it in [worst, *map(statistics.mean, lasts)]))


def probes(bench: Bench) -> None:
    """Nothing above a layer shapes it, so a label in its place scores as its probe does."""
    layers = built_in(GUIDED)["layers"]
    heading("Layer", "Accuracy")
    for index in range(len(layers)):
        row(f"`layer{index}`", percent(bench.each_seed(GUIDED, {"layers": layers[: index + 1]})))


def main(bench: Bench) -> None:
    heading("Config", "Hidden layers", "Frames", "Label rule", "Seconds", "Accuracy")
    for config in bench.wanted([*RECORDS, DEEP]):
        runs = bench.each_seed(config, {})
        size = len(runs[0]["config"]["layers"]), f"{runs[0]['train_frames']:,}"
        seconds = figure(mean(runs, "train_seconds"))
        row(f"`{config}`", *size, f"`{runs[0]['label_rule']}`", seconds, percent(runs))
        if config == DEEP:
            health(runs)
    if bench.wanted([GUIDED]):
        probes(bench)
