"""What the headline configs score with random kernels that never learn (30 s)."""

from harness.bench import Bench, Figures, built_in
from harness.table import heading, percent, row

CONFIGS = ["mnist", "mnist-live", "mnist-race", "mnist-race-99", "fashion-mnist-race"]


def random_kernels(config: str) -> Figures:
    given = built_in(config)
    # Under the `winner` rule the top layer is the classifier itself, so it must go on learning.
    fixed = len(given["layers"]) - (given.get("label", {}).get("rule") == "winner")
    changes = {"random_kernels": True, "learn_frames": 0, "signed_guidance": None}
    return {f"layers.{index}.{key}": it for index in range(fixed) for key, it in changes.items()}


def main(bench: Bench) -> None:
    controls = "With no signed guidance", "With random kernels"
    heading("Config", "Frames", "Frames of k-means", "Accuracy", *controls)
    for config in bench.wanted(CONFIGS):
        learned, random = (bench.each_seed(config, it) for it in ({}, random_kernels(config)))
        total = learned[0]["train_frames"]
        layer, unsigned = built_in(config)["layers"][0], ""
        if "signed_guidance" in layer:
            unsigned = percent(bench.each_seed(config, {"layers.0.signed_guidance": None}))
        frames = (f"{it:,}" for it in (total, layer.get("learn_frames", total)))
        row(f"`{config}`", *frames, percent(learned), unsigned, percent(random))
