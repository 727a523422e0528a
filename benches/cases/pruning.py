"""What pruning and regrowth do to accuracy, connections and the graph's memory (2 min)."""

from harness.bench import Bench, Figures
from harness.table import heading, mean, percent, row


def interrupted(filler: str, frame: int) -> Figures:
    return {"train.phases": [{"frames": frame}, {"data": filler, "frames": 2000}, {}]}


WHOLE = {"not pruned": {"pruning.enabled": False}}
ROWS: dict[str, dict[str, Figures]] = {
    "mnist-pruned": {
        **WHOLE,
        "pruned": {},
        **{
            f"with 2,000 {filler} frames after {frame:,}": interrupted(filler, frame)
            for frame in (15_000, 30_000)
            for filler in ("noise", "black")
        },
    },
    "mnist-then-fashion": {
        **WHOLE,
        "with no regrowth": {"pruning.regrow_below": 0},
        "with regrowth": {},
    },
}


def main(bench: Bench) -> None:
    for config in bench.wanted(ROWS):
        heading(f"`{config}`", "Accuracy", "Connections", "`graph_bytes`", "Bytes each", "In order")
        for name, settings in ROWS[config].items():
            runs = bench.each_seed(config, settings)
            live, size = mean(runs, "live_connections"), mean(runs, "graph_bytes")
            left = f"{live / mean(runs, 'initial_connections'):.1%}"
            ends = [run["metrics"][-1] for run in runs]
            shares = [key for key, it in ends[0].items() if key.endswith("established") and it]
            in_order = f"{min(mean(ends, key) for key in shares):.1%}" if shares else ""
            row(name, percent(runs), left, f"{size / 1e3:,.0f} kB", f"{size / live:.1f}", in_order)
