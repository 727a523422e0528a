"""Training on animations, occluded clips, few labels, and imagined digits (10 min)."""

import json
import tempfile
from pathlib import Path

from harness.bench import Bench, Figures, built_in, measure
from harness.table import as_options, heading, percent, row

STILLS: Figures = {"train.as_stills": True}


def animations(bench: Bench, _scratch: Path) -> None:
    heading("`mnist-animations`", "`--set`", "Still test set")
    fashion: Figures = {"data.name": "fashion-mnist"}
    shuffled = "Fashion-MNIST, the same frames shuffled"
    rows = {"MNIST": {}, "Fashion-MNIST": fashion, shuffled: fashion | STILLS}
    for name, settings in rows.items():
        row(name, as_options(settings), percent(bench.each_seed("mnist-animations", settings)))


def occluded(bench: Bench, _scratch: Path) -> None:
    heading("`mnist-occluded`", "`--set`", "All frames", "Last frames")
    no_state: Figures = {"layers.0.hold": 0, "layers.0.expectation": 0}
    rows: dict[str, Figures] = {
        "hold and expectation": {},
        "hold alone": {"layers.0.expectation": 0},
        "expectation alone": {"layers.0.hold": 0},
        "no state": no_state,
        "no state, label scores smoothed by 0.7": no_state,
        "no state, label scores smoothed by 0.35": no_state | {"record.smoothing": 0.35},
        "hold and expectation, trained on clean stills": {"train": {}, "layers.0.hold": 0.85},
    }
    for name, settings in rows.items():
        runs = bench.each_seed("mnist-occluded", settings)
        prefix = "smoothed_" if "smoothed" in name else ""
        scores = (percent(runs, prefix + key) for key in ("accuracy", "last_frame_accuracy"))
        row(name, as_options(settings), *scores)


def few_labels(bench: Bench, scratch: Path) -> None:
    heading("`mnist-few-labels`", "`--set`", "Still test set", "Occluded clips")
    top: Figures = {"label.from": ["layer1"]}
    rows: dict[str, Figures] = {
        "clips": {},
        "the same frames shuffled": STILLS,
        "clips, labels not carried": {"label.carry": False},
        "clips, with downward drive": {"layers.0.expectation": 0.1},
        "clips, with outgoing learning": {"layers.1.field.taught_by": "both"},
        "clips, the label reading the top layer alone": top,
        "the same, with downward drive while learning": top | {"layers.1.guidance": 0.3},
    }
    clips = json.dumps(built_in("mnist-occluded")["test"] | {"max_frames": 16_000})
    for name, settings in rows.items():
        runs = bench.each_seed("mnist-few-labels", settings, keep=scratch / name)
        tests = [
            json.loads(
                measure(
                    bench.binary, "eval", model, "mnist", f"--set=test={clips}", "--json"
                ).output
            )
            for model in (scratch / name).iterdir()
        ]
        row(name, as_options(settings), percent(runs), percent(tests))


def imagining(bench: Bench, scratch: Path) -> None:
    heading("Drawn by seed", "Of 10, recognised by the next seed")
    bench.each_seed("mnist", {}, keep=scratch)
    for seed in range(bench.seeds):
        drawn = measure(bench.binary, "imagine", scratch / str(seed), "--json").output
        seen = measure(bench.binary, "stream", scratch / str((seed + 1) % bench.seeds), given=drawn)
        pairs = zip(drawn.splitlines(), seen.output.splitlines(), strict=True)
        row(seed, sum(json.loads(a)["label"] == json.loads(b)["label"] for a, b in pairs))


def main(bench: Bench) -> None:
    tables = {it.__name__: it for it in (animations, occluded, few_labels, imagining)}
    for name in bench.wanted(tables):
        with tempfile.TemporaryDirectory() as scratch:
            tables[name](bench, Path(scratch))
