"""What the headline configs score with random kernels that never learn (30 s)."""

from harness.bench import Bench, Figures, built_in
from harness.table import heading, percent, row


def random_kernels(config: str) -> Figures:
    given = built_in(config)
    # Under the `winner` rule the top layer is the classifier itself, so it must go on learning.
    fixed = len(given["layers"]) - (given.get("label", {}).get("rule") == "winner")
    changes = {"random_kernels": True, "learn_frames": 0}
    return {f"layers.{index}.{key}": it for index in range(fixed) for key, it in changes.items()}


def main(bench: Bench) -> None:
    heading("Config", "Frames", "Frames that the kernels learn", "Accuracy", "With random kernels")
    for config in bench.wanted(["mnist", "mnist-live", "mnist-race", "fashion-mnist-race"]):
        learned, random = (bench.each_seed(config, it) for it in ({}, random_kernels(config)))
        total = learned[0]["train_frames"]
        frames = total, built_in(config)["layers"][0].get("learn_frames", total)
        row(f"`{config}`", *(f"{it:,}" for it in frames), percent(learned), percent(random))
