"""What each feature costs for one connection, beside the flagship (3 min).

A connection counts once for each move, and for each area that shares it.
"""

import math
import statistics
import tempfile
from pathlib import Path

from harness.bench import Bench, Figures
from harness.table import figure, heading, median, row
from harness.workloads import WORKLOADS, second_half


def places(extent: int | list[int]) -> int:
    """In a square of that side, or in `[down, across]`."""
    return extent**2 if isinstance(extent, int) else math.prod(extent)


def active_connections(config: Figures, metrics: dict[str, str]) -> int:
    uses = {}
    for index, layer in enumerate(config["layers"]):
        areas = layer["areas"] if isinstance(layer["areas"], int) else places(layer["areas"])
        for field in layer["field"], *layer.get("more_fields", []):
            source = field.get("from") or (f"layer{index - 1}" if index else "input")
            moves = places(field["moves"]) if field["kind"] == "window" else 1
            uses[f"{source}-layer{index}.live"] = moves * (areas if layer["tied"] else 1)
    return sum(int(it) * uses.get(key, 1) for key, it in metrics.items() if key.endswith(".live"))


def run(bench: Bench, name: str) -> Figures:
    """With the nanoseconds of `learning` and of `testing`, for one frame and one connection."""
    with tempfile.TemporaryDirectory() as scratch:
        done = bench.run("mnist", WORKLOADS[name].settings(Path(scratch)))
    active = [active_connections(done["config"], it) for it in done["metrics"]]
    seconds, frames = second_half(done)
    return done | {
        "learning": 1e9 * seconds / frames / statistics.mean(active),
        "testing": 1e9 * done["test_seconds"] / done["test_items"] / active[-1],
    }


def main(bench: Bench) -> None:
    # Every ratio rests on the flagship, so it gets several runs.
    flagship = [run(bench, "flagship") for _ in range(5)]
    times = "Learning, ns", "× flagship", "Testing, ns", "× flagship"
    heading("Workload", "Connections", *times, "Peak MB")
    for name in bench.wanted(WORKLOADS):
        runs = flagship if name == "flagship" else [run(bench, name)]
        costs = []
        for work in "learning", "testing":
            costs += [median(runs, work), median(runs, work) / median(flagship, work)]
        peak = figure(median(runs, "peak_megabytes"))
        row(name, f"{runs[0]['live_connections']:,}", *map(figure, costs), peak)
