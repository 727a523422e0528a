"""The cases of the wide benchmark. Each changes the flagship, which here never stops learning."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    frames: int = 8000
    data: str = "sample"
    # Why it costs more than the flagship for each active connection. State only what was measured.
    reason: str = ""


def first(**keys: object) -> dict[str, Any]:
    """Settings of the first hidden layer."""
    return {f"layers.0.{key}": value for key, value in keys.items()}


def upper(areas: int, kernel: int, expectation: float = 0) -> dict[str, Any]:
    window = {"kernel": kernel, "moves": 2}
    return {"areas": areas, "area_size": 32, "field": window, "expectation": expectation}


def sized(name: str, areas: int, area_size: int, frames: int) -> Case:
    """Each neuron has 90 connections from the input and 10 to the label."""
    settings = first(areas=areas, area_size=area_size, field={"kernel": [9, 10]})
    return Case(f"{name} connections", settings, frames)


WHOLE = {"kind": "all"}
FEW = {"kind": "random", "share": 0.02}
PRUNED = {"enabled": True, "threshold": 0.72, "start": 2000, "every": 2000}
FLAGSHIP = Case("flagship")
CASES = [
    FLAGSHIP,
    Case("colour", frames=4000, data="cifar10"),
    Case("colour, mean pooling", first(pooling="mean"), 4000, "cifar10"),
    Case("small table", first(areas=8, area_size=16, field=WHOLE), 40_000, "table-8"),
    Case("wide table", first(field={"kind": "random"}), 4000, "table-400"),
    Case("one small area", first(areas=1, area_size=16), 40_000),
    Case("one huge area", first(areas=1, area_size=8192, field=WHOLE), 2000),
    Case("4,096 tiny areas", first(areas=4096, area_size=4, field=FEW), 1000),
    Case("areas of 17", first(area_size=17)),
    Case("areas of 50, kernels of 5", first(area_size=50, field={"kernel": 5, "moves": 3})),
    Case("no moves", first(field={"moves": 1})),
    Case("random fields", first(field={"kind": "random"})),
    Case("gaussian fields", first(field={"kind": "gaussian"})),
    Case("neuron order", {"schedule.order": "neuron"}, 400),
    Case("layered order", {"schedule.order": "layered"}),
    Case("no feedback", first(expectation=0)),
    Case("strong feedback", first(expectation=0.5, guidance=1)),
    Case("fixed layer", first(learn_frames=2000)),
    Case("sorting", {"pruning": {"sort": True}}),
    Case("pruning", {"pruning": PRUNED}),
    Case("pruning and regrowth", {"pruning": PRUNED | {"regrow_below": 0.5}}),
    Case("mean pooling", first(pooling="mean")),
    Case("tied kernels", first(tied=True)),
    Case("float precision", {"precision": "float"}, 4000),
    Case("sum match, softmax", first(match="sum", activation="softmax")),
    Case("standardised label", {"label.standardise": True}),
    Case("winner rule", {"label.rule": "winner"}, 4000),
    Case("two layers", {"layers.1": upper(9, 3)}, 2000),
    Case("two layers, feedback in both", {"layers.1": upper(9, 3, 0.1)}, 2000),
    Case(
        "taught by both ends", {"layers.1": upper(9, 3), "layers.1.field.taught_by": "both"}, 1000
    ),
    Case("three layers", {"layers.1": upper(16, 3), "layers.2": upper(4, 2)}, 1000),
    Case("clips", first(hold=0.8) | {"train.variations": {}, "test.variations": {}}, 4000),
    sized("100 thousand", 16, 64, 16_000),
    sized("1 million", 49, 208, 4000),
    sized("10 million", 196, 512, 800),
    sized("100 million", 400, 2496, 200),
]
# The cases whose models are also loaded, saved and reported.
FILED = {FLAGSHIP.name, "10 million connections"}
