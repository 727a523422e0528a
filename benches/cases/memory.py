"""The process's resident memory before and after 20 million connections are pruned (2 min).

It needs Linux.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness.bench import Bench, Failed, read_metrics, resident_megabytes
from harness.table import heading, row

FIELD = {"kernel": [9, 10], "moves": 1}
CUTS = {"start": 20_000, "every": 10_000}
CONFIG = {
    "layers": [{"areas": 361, "area_size": 560, "field": FIELD, "match": "centred"}],
    "train": {"passes": 9},
    "test": {"max_frames": 100},
    "pruning": {"enabled": True, "threshold": 0.8, "established_swaps": 1, **CUTS},
    # A checkpoint is a second copy of the graph while it is written.
    "record": {"interval": 4000, "checkpoint_seconds": 100_000},
}


def main(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        config, run = Path(scratch) / "config.json", Path(scratch) / "run"
        config.write_text(json.dumps(CONFIG))
        command = [bench.binary, "run", str(config), f"--out={run}", *bench.set_options({})]
        samples, began = [], time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                samples.append((time.monotonic() - began, resident_megabytes(process.pid)))
                time.sleep(0.02)
        if process.returncode:
            raise Failed(f"the run ended with {process.returncode}")
        rows = {int(it["frame"]): it for it in read_metrics(run)}

    heading("Frames", "Connections", "`graph_bytes`", "Resident", "Resident bytes each")
    for first, last in (12_000, 16_000), (40_000, 44_000):
        start, end = (float(rows[frame]["seconds"]) for frame in (first, last))
        resident = statistics.median(size for at, size in samples if start < at < end)
        live, graph = int(rows[last]["live_connections"]), int(rows[last]["graph_bytes"])
        sizes = f"{graph / 1e6:.0f} MB", f"{resident:.0f} MB", f"{1e6 * resident / live:.1f}"
        row(f"{first:,} to {last:,}", f"{live:,}", *sizes)
