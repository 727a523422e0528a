"""What pruning and regrowth do to accuracy, connections, memory and test speed (2 min)."""

from harness.bench import Bench, Figures
from harness.table import heading, mean, percent, row


def interrupted(filler: str, frame: int) -> Figures:
    return {"train.phases": [{"frames": frame}, {"data": filler, "frames": 2000}, {}]}


WHOLE = {"not pruned": {"pruning.enabled": False}}
ROWS: dict[str, dict[str, Figures]] = {
    "mnist-pruned": {
        **WHOLE,
        "pruned": {},
        "a small network, not pruned": {"pruning.enabled": False, "layers.0.area_size": 64},
        "only weak tails cut": {"pruning.neurons": 1},
        **{
            f"with 2,000 {filler} frames after 12,000": interrupted(filler, 12_000)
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
        sizes = "Connections", "`graph_bytes`", "Bytes each"
        heading(f"`{config}`", "Accuracy", *sizes, "Test speed", "In order")
        # The rows take turns, one run at a time, since their tests are timed.
        rounds = [
            {name: bench.run(config, it | {"seed": seed}) for name, it in ROWS[config].items()}
            for seed in range(bench.seeds)
        ]
        whole = [it["not pruned"] for it in rounds]
        for name in ROWS[config]:
            runs = [it[name] for it in rounds]
            speed = f"{mean(whole, 'test_seconds') / mean(runs, 'test_seconds'):.2f}×"
            live, size = mean(runs, "live_connections"), mean(runs, "graph_bytes")
            left = f"{live / mean(whole, 'initial_connections'):.1%}"
            ends = [run["metrics"][-1] for run in runs]
            shares = [key for key, it in ends[0].items() if key.endswith("established") and it]
            in_order = f"{min(mean(ends, key) for key in shares):.1%}" if shares else ""
            memory = f"{size / 1e3:,.0f} kB", f"{size / live:.1f}"
            row(name, percent(runs), left, *memory, speed, in_order)
