"""MNIST: update orders, the original formulas and classes in turn (5 min)."""

from harness.bench import Bench, Figures
from harness.table import as_options, heading, percent, row

FASHION: Figures = {"data.name": "fashion-mnist"}
ANIMATIONS: Figures = {"train.animations": {}}
NO_EXPECTATION = {"layers.0.expectation": 0}
ORDERS = [{"schedule.order": order} for order in ("neuron", "layered")]
ROWS: dict[str, list[Figures]] = {
    "sample": [{}],
    "mnist": [{}, *ORDERS, NO_EXPECTATION, {"train.classes_at_a_time": 2}],
    "mnist-single-layer": [{}],
    "mnist-fixed-cnn": [{}],
    "mnist-aspects": [{}, {"layers.0.areas": 1}],
    "mnist-original": [{}, NO_EXPECTATION, ANIMATIONS],
    "mnist-original-fixed-cnn": [{}],
    "mnist-classes-in-turn": [{}, FASHION],
}


def main(bench: Bench) -> None:
    heading("Config", "`--set`", "Label rule", "Accuracy")
    for config in bench.wanted(ROWS):
        for settings in ROWS[config]:
            runs = bench.each_seed(config, settings)
            row(f"`{config}`", as_options(settings), f"`{runs[0]['label_rule']}`", percent(runs))
