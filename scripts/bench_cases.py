"""The cases of the wide benchmark. Each changes the flagship, which here never stops learning."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    frames: int = 8000
    data: str = "sample"


def first(**keys: object) -> dict[str, Any]:
    """Settings of the first hidden layer."""
    return {f"layers.0.{key}": value for key, value in keys.items()}


def upper(areas: int, kernel: int, expectation: float = 0) -> dict[str, Any]:
    window = {"kernel": kernel, "moves": 2}
    return {"areas": areas, "area_size": 32, "field": window, "expectation": expectation}


def whitened(form: str) -> dict[str, Any]:
    """A second layer on a normalised first one, which no drive may flow down to."""
    window = {"kernel": 3, "moves": 2, "normalise": form}
    above = upper(9, 3) | {"field": window, "match": "centred"}
    return first(expectation=0) | {"layers.1": above}


def sized(name: str, areas: int, area_size: int, frames: int) -> Case:
    """Each neuron has 90 connections from the input and 10 to the label."""
    settings = first(areas=areas, area_size=area_size, field={"kernel": [9, 10]})
    return Case(f"{name} connections", settings, frames)


WHOLE = {"kind": "all"}
FEW = {"kind": "random", "share": 0.02}
PRUNED = {"enabled": True, "threshold": 0.72, "start": 2000, "every": 2000}
USUAL_SWEEPS = {"schedule.sweeps": None}
FLAGSHIP = Case("flagship")
CASES = [
    FLAGSHIP,
    Case("colour", frames=4000, data="cifar10"),
    Case("colour, mean pooling", first(pooling="mean"), 4000, "cifar10"),
    Case("colour, retina", {"retina": {}}, 4000, "cifar10"),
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
    Case("tied kernels, mean pooling", first(tied=True, pooling="mean")),
    Case("retina", {"retina": {}}),
    Case("float precision", {"precision": "float"}, 4000),
    Case("sum match, softmax", first(match="sum", activation="softmax")),
    Case("standardised label", {"label.standardise": True}),
    Case("winner rule", {"label.rule": "winner"}, 4000),
    Case("two layers", {"layers.1": upper(9, 3)}, 2000),
    Case("two layers, feedback in both", {"layers.1": upper(9, 3, 0.1)}, 2000),
    Case(
        "taught by both ends", {"layers.1": upper(9, 3), "layers.1.field.taught_by": "both"}, 1000
    ),
    Case("two layers, standardised", whitened("standardise"), 4000),
    Case("two layers, whitened", whitened("whiten"), 4000),
    Case("two layers, whitened, usual sweeps", whitened("whiten") | USUAL_SWEEPS, 4000),
    Case("three layers", {"layers.1": upper(16, 3), "layers.2": upper(4, 2)}, 1000),
    Case("clips", first(hold=0.8) | {"train.variations": {}, "test.variations": {}}, 4000),
    sized("100 thousand", 16, 64, 16_000),
    sized("1 million", 49, 208, 4000),
    sized("10 million", 196, 512, 800),
    sized("100 million", 400, 2496, 200),
]
# The cases whose models are also loaded, saved and reported.
FILED = {FLAGSHIP.name, "10 million connections"}
# Why a case costs over four times the flagship, or nearly. State only what was measured. The shares
# are from `perf record` on one thread while it learns; the flagship's main kernel takes 23%.
NO_MOVES = "With no moves, a weight is used once a frame and not 16 times"
REASONS = {
    "4,096 tiny areas": "An area of 64 connections costs 0.5 µs, where one of the flagship's, with "
    "50,176 active ones, costs 0.75: nearly all is fixed work. The main kernel takes 5%",
    "small table": "A whole frame takes 5 µs, nearly all of it fixed work for each area. "
    "Competing takes 14%, rewriting tiles 14% and the main kernel 6%",
    "one small area": "A whole frame takes under 3 µs. Measuring the picture, which the flagship's "
    "49 areas share, takes 20%, and the main kernel 4%",
    "no moves": f"{NO_MOVES}, but competing and learning cost the same. The main kernel takes 6%",
    "random fields": f"{NO_MOVES}. Rewriting tiles takes 19%, gathering scattered sources 15% "
    "and the main kernel 12%",
    "gaussian fields": f"{NO_MOVES}. Rewriting tiles takes 22%, gathering scattered sources 17% "
    "and the main kernel 10%",
    "wide table": f"{NO_MOVES}. Learning and rewriting tiles take 34%, and the main kernel 19%",
    "neuron order": "It orders 3,146 units a sweep, not 50, and an area competes again after each "
    "wave. Ordering takes 27%, scoring and competing 22%, and the main kernel 4%",
    "pruning": "Scattered holes leave a tile as large as it was, and sorting takes 18%",
    "two layers": "Drive from a hidden layer above follows each neuron's own best move, so it "
    "reads the lists and no tile. That takes 54%",
    "two layers, feedback in both": "As for two layers: 53%",
    "three layers": "As for two layers: 64%",
    "taught by both ends": "Each source's winner changes one weight in many kernels, whose tile "
    "columns are then rewritten. That takes 29%, and drive from above and finding the weights 49%",
    "two layers, whitened": "Two sweeps are too few to settle in one pass, so the source is "
    "whitened again for each wave. That takes 49%",
}
