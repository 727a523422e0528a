"""Whether each built-in config gives the same model here as in --against (3 min).

Long runs are cut short, but late enough that every layer has started and stopped learning, lists
have been cut, and a second phase has begun. A later `learn_frames` is brought forward.
"""

import json

from harness.bench import ROOT, Bench, Failed, Figures, built_in, measure
from harness.table import as_options, heading, row

MOST_FRAMES = 66_000
FEWER_FRAMES = {
    "cifar10": 3000,
    "cifar10-best": 3000,
    "cifar10-quick": 3000,
    "cifar10-shallow": 4000,
    "fashion-mnist": 22_000,
    "fashion-mnist-best": 4000,
    "mnist-animations": 24_000,
    "mnist-best": 8000,
    "mnist-deep": 6000,
    "mnist-few-labels": 20_000,
    "mnist-fixed-cnn": 12_000,
    "mnist-occluded": 16_000,
    "mnist-original": 8000,
    "mnist-original-fixed-cnn": 8000,
    "mnist-single-layer": 12_000,
    "mnist-sparse": 1000,
    "mnist-winner": 12_000,
}


def shortened(config: str) -> Figures:
    frames = FEWER_FRAMES.get(config, MOST_FRAMES)
    settings = {"train.max_frames": frames}
    if config == "mnist-sparse":
        settings["layers.1.areas"] = 200
    for index, layer in enumerate(built_in(config).get("layers", [])):
        if layer.get("learn_from", 0) + layer.get("learn_frames", 0) >= frames:
            settings[f"layers.{index}.learn_frames"] = frames // 2
    return settings


def main(bench: Bench) -> None:
    binaries, different = bench.both_binaries(), []
    known = {it["name"] for it in json.loads(measure(binaries[1], "configs", "--json").output)}
    heading("Config", "`--set`", "Here", "There", "Same model", "Same accuracy")
    for config in bench.wanted(sorted(known & {path.stem for path in ROOT.glob("configs/*.json")})):
        settings = shortened(config)
        try:
            short_test = settings | {"test.max_frames": 500}
            ours, theirs = (bench.run(config, short_test, binary=it) for it in binaries)
        except Failed as error:
            row(f"`{config}`", f"**failed**: {error}")
            different.append(config)
            continue
        same = [ours[key] == theirs[key] for key in ("model_digest", "accuracy")]
        digests = ours["model_digest"], theirs["model_digest"]
        verdicts = ("yes" if it else "**no**" for it in same)
        row(f"`{config}`", as_options(settings), *digests, *verdicts)
        if not all(same):
            different.append(config)
    if different:
        raise Failed(f"these differ or failed: {', '.join(different)}")
