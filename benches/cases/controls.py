"""Each record without one of its ideas, and what each part brings to CIFAR-10 (hours)."""

from harness.bench import Bench, Figures, built_in
from harness.table import heading, percent, row

from cases.kernels import random_kernels
from cases.records import RECORDS

# Twice the neurons in the second layer take about as long as the third layer does.
TWO_LAYERS: Figures = {"layers": built_in("cifar10-best")["layers"][:2], "label.from": []}
PARTS: dict[str, dict[str, Figures]] = {
    "cifar10-best": {"two layers, the second of 512": TWO_LAYERS | {"layers.1.area_size": 512}},
    "cifar10-quick": {
        # Each area learns one patch a frame, so 16 areas of their own need 16 times the frames.
        "untied": {"layers.0.tied": False, "layers.0.learn_frames": 32_000},
        "no retina": {"retina": None, "layers.0.epsilon": 0.03},
    },
}


def controls(config: str) -> list[Figures]:
    """A control is empty if the config does without that idea already."""
    given = built_in(config)
    layers = list(enumerate(given["layers"]))
    signed = [index for index, layer in layers if "signed_guidance" in layer]
    return [
        random_kernels(config),
        {f"layers.{index}.signed_guidance": None for index in signed},
        {f"layers.{index}.guidance": 0 for index, layer in layers if "guidance" in layer},
        {f"layers.{index}.fairness.counter": 0 for index, _ in layers},
        {"train.variations": None} if "variations" in given.get("train", {}) else {},
    ]


def main(bench: Bench) -> None:
    def accuracy(config: str, settings: Figures) -> str:
        return percent(bench.each_seed(config, settings | {"label.solo": False}))

    ideas = "signed guidance", "guidance", "fairness", "variations"
    heading("Config", "Random kernels", *(f"No {idea}" for idea in ideas))
    for config in bench.wanted(RECORDS):
        row(f"`{config}`", *(accuracy(config, it) if it else "–" for it in controls(config)))

    heading("Config", "Change", "Accuracy")
    for config in bench.wanted(PARTS):
        for name, settings in PARTS[config].items():
            row(f"`{config}`", name, accuracy(config, settings))
