"""Each record without one of its ideas, and what each part brings to CIFAR-10 (45 min)."""

from harness.bench import Bench, Figures, built_in
from harness.table import heading, percent, row

from cases.kernels import random_kernels
from cases.records import RECORDS

ONCE: Figures = {"train.passes": 1, "train.variations": None}
FIRST_LAYER = {"layers": built_in("cifar10-best")["layers"][:1], "label.from": []}
PARTS: dict[str, dict[str, Figures]] = {
    "cifar10-best": {
        "its first layer alone": FIRST_LAYER,
        "one pass over the plain pictures": ONCE,
        "that, standardised instead of whitened": ONCE
        | {"layers.1.field.normalise": "standardise"},
        "that, neither": ONCE | {"layers.1.field.normalise": "none"},
    },
    "cifar10": {
        # Each area learns one patch a frame, so 16 areas of their own need 16 times the frames.
        "untied": {"layers.0.tied": False, "layers.0.learn_frames": 32_000},
        "no retina": {"retina": None, "layers.0.epsilon": 0.03},
    },
}


def controls(config: str) -> list[Figures]:
    """A control is empty if the config does without that idea already."""
    given = built_in(config)
    layers = list(enumerate(given["layers"]))
    return [
        random_kernels(config),
        {f"layers.{index}.guidance": 0 for index, layer in layers if "guidance" in layer},
        {f"layers.{index}.fairness.counter": 0 for index, _ in layers},
        {"train.variations": None} if "variations" in given.get("train", {}) else {},
    ]


def main(bench: Bench) -> None:
    def accuracy(config: str, settings: Figures) -> str:
        return percent(bench.each_seed(config, settings | {"label.solo": False}))

    heading("Config", "Random kernels", "No guidance", "No fairness", "No variations")
    for config in bench.wanted(RECORDS):
        row(f"`{config}`", *(accuracy(config, it) if it else "–" for it in controls(config)))

    heading("Config", "Change", "Accuracy")
    for config in bench.wanted(PARTS):
        for name, settings in PARTS[config].items():
            row(f"`{config}`", name, accuracy(config, settings))
