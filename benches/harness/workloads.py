"""Every feature, small and large. Each changes the flagship, which here never stops learning."""

import csv
import random
from dataclasses import dataclass, field
from pathlib import Path

from harness.bench import Figures


@dataclass(frozen=True)
class Workload:
    name: str
    changes: Figures = field(default_factory=dict)
    frames: int = 8000
    #: A named data set, or `table-N` for a made-up table of N columns.
    data: str = "sample"

    def settings(self, scratch: Path, share: float = 1) -> Figures:
        """For `mnist`, with `share` of the frames. The run records its middle and its end."""
        half = round(self.frames * share / 2)
        data: Figures = {"data.name": self.data}
        if self.data.startswith("table-"):
            write_table(scratch / "table.csv", int(self.data.removeprefix("table-")))
            data = {"data.name": None, "data.train": str(scratch / "table.csv")}
        stream = {"train.passes": 1000, "train.max_frames": 2 * half}
        stream |= {"test.passes": 1000, "test.max_frames": half}
        record = {"record.interval": half, "record.checkpoint_seconds": 3600}
        return data | stream | record | {"layers.0.learn_frames": None} | self.changes


def second_half(run: Figures) -> tuple[float, float]:
    """The seconds and the frames of a workload's second half, which leaves starting up out."""
    middle, end = run["metrics"][0], run["metrics"][-1]
    seconds, frames = (float(end[key]) - float(middle[key]) for key in ("seconds", "frame"))
    return seconds, frames


def write_table(path: Path, columns: int) -> None:
    """Ten classes, each a cloud around its own centre."""
    rng = random.Random(0)
    centres = [[rng.gauss(0, 1) for _ in range(columns)] for _ in range(10)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(f"x{column}" for column in range(columns)), "label"])
        for label in rng.choices(range(10), k=1000):
            writer.writerow([*(f"{rng.gauss(mean, 2):.3f}" for mean in centres[label]), label])


def first(**keys: object) -> Figures:
    """Settings of the first hidden layer."""
    return {f"layers.0.{key}": value for key, value in keys.items()}


def upper(areas: int, kernel: int, expectation: float = 0) -> Figures:
    window = {"kernel": kernel, "moves": 2}
    return {"areas": areas, "area_size": 32, "field": window, "expectation": expectation}


def whitened(form: str) -> Figures:
    """A second layer on a normalised first one, which no drive may flow down to."""
    window = {"kernel": 3, "moves": 2, "normalise": form}
    above = upper(9, 3) | {"field": window, "match": "centred"}
    return first(expectation=0) | {"layers.1": above}


def sized(name: str, areas: int, area_size: int, frames: int) -> Workload:
    """Each neuron has 90 connections from the input and 10 to the label."""
    settings = first(areas=areas, area_size=area_size, field={"kernel": [9, 10]})
    return Workload(f"{name} connections", settings, frames)


WHOLE = {"kind": "all"}
FEW = {"kind": "random", "share": 0.02}
ITSELF = {"from": "layer0", "delay": 1, "kernel": 1, "moves": 1}
DESCENDING = {"tied": True, "pooling": "rms", "expectation": 0, "signed_guidance": {}}
PRUNED = {"enabled": True, "threshold": 0.72, "start": 2000, "every": 2000}
USUAL_SWEEPS = {"schedule.sweeps": None}
_ALL = [
    Workload("flagship"),
    Workload("colour", frames=4000, data="cifar10"),
    Workload("colour, mean pooling", first(pooling="mean"), 4000, "cifar10"),
    Workload("colour, retina", {"retina": {}}, 4000, "cifar10"),
    Workload("small table", first(areas=8, area_size=16, field=WHOLE), 40_000, "table-8"),
    Workload("wide table", first(field={"kind": "random"}), 4000, "table-400"),
    Workload("one small area", first(areas=1, area_size=16), 40_000),
    Workload("one huge area", first(areas=1, area_size=8192, field=WHOLE), 2000),
    Workload("4,096 tiny areas", first(areas=4096, area_size=4, field=FEW), 1000),
    Workload("areas of 17", first(area_size=17)),
    Workload("areas of 50, kernels of 5", first(area_size=50, field={"kernel": 5, "moves": 3})),
    Workload("no moves", first(field={"moves": 1})),
    Workload("random fields", first(field={"kind": "random"})),
    Workload("gaussian fields", first(field={"kind": "gaussian"})),
    Workload("neuron order", {"schedule.order": "neuron"}, 400),
    Workload("layered order", {"schedule.order": "layered"}),
    Workload("no feedback", first(expectation=0)),
    Workload("strong feedback", first(expectation=0.5, guidance=1)),
    Workload("fixed layer", first(learn_frames=2000)),
    Workload("sorting", {"pruning": {"sort": True}}),
    Workload("pruning", {"pruning": PRUNED}),
    Workload("pruning and regrowth", {"pruning": PRUNED | {"regrow_below": 0.5}}),
    Workload("whole neurons cut", first(expectation=0) | {"pruning": PRUNED | {"neurons": 0.25}}),
    Workload("signed guidance", first(signed_guidance={})),
    Workload("neural gas", first(rule="neural_gas")),
    Workload("a second head", {"heads": [{"from": ["input"]}]}),
    Workload("a delayed link", first(more_fields=[ITSELF]) | {"train.variations": {}}, 2000),
    Workload("a sparse field", first(field={"kind": "sparse"}, match="cosine"), 4000),
    Workload("discriminant label", first(area_size=16) | {"label": {"rule": "discriminant"}}),
    Workload("mean pooling", first(pooling="mean")),
    Workload("signed guidance, rms pooling", first(**DESCENDING)),
    Workload("tied kernels", first(tied=True)),
    Workload("tied kernels, mean pooling", first(tied=True, pooling="mean")),
    Workload("retina", {"retina": {}}),
    Workload("float precision", {"precision": "float"}, 4000),
    Workload("sum match, softmax", first(match="sum", activation="softmax")),
    Workload("standardised label", {"label.standardise": True}),
    Workload("winner rule", {"label.rule": "winner"}, 4000),
    Workload("two layers", {"layers.1": upper(9, 3)}, 2000),
    Workload("two layers, feedback in both", {"layers.1": upper(9, 3, 0.1)}, 2000),
    Workload(
        "taught by both ends", {"layers.1": upper(9, 3), "layers.1.field.taught_by": "both"}, 1000
    ),
    Workload("two layers, standardised", whitened("standardise"), 4000),
    Workload("two layers, whitened", whitened("whiten"), 4000),
    Workload("two layers, whitened, usual sweeps", whitened("whiten") | USUAL_SWEEPS, 4000),
    Workload("three layers", {"layers.1": upper(16, 3), "layers.2": upper(4, 2)}, 1000),
    Workload("clips", first(hold=0.8) | {"train.variations": {}, "test.variations": {}}, 4000),
    sized("100 thousand", 16, 64, 16_000),
    sized("1 million", 49, 208, 4000),
    sized("10 million", 196, 512, 800),
    sized("100 million", 400, 2496, 200),
]
WORKLOADS = {workload.name: workload for workload in _ALL}
