"""A million neurons with 100 sources each, beside SciPy's and PyTorch's sparse products (1 min).

It needs 4 GB of memory. `--only accuracy` instead trains `mnist-sparse` and its control (20 min).
"""

import json
import tempfile

from harness.bench import Bench, Failed, build, measure
from harness.peer import Peer
from harness.table import figure, heading, percent, row

#: Guidance would only mislead the label about which of the fixed neurons win.
CONTROL = {"layers.1.random_kernels": True, "layers.1.learn_frames": 0, "layers.1.guidance": 0}
#: areanet reads weights in 7 bits, so a peer's drive may differ by this share of the strongest.
ROUNDING = 0.01


def accuracy(bench: Bench) -> None:
    heading("`mnist-sparse`", "Validation accuracy")
    for name, settings in ("learning", {}), ("with fixed random weights", CONTROL):
        row(name, percent(bench.each_seed("mnist-sparse", settings | {"data.validation": 0.02})))


def main(bench: Bench) -> None:
    if "accuracy" in bench.only:
        return accuracy(bench)
    program = build("--package=areanet-network", "--example=time_sparse")
    with tempfile.TemporaryDirectory() as folder:
        ours = json.loads(measure(program, bench.threads, folder).output)
        drives = dict(zip(ours["active"], ours["drives"]))
        heading("Drive with 2% of the sources active", "ms", "areanet's lead")
        row("areanet", figure(drives[0.02]), "")
        # SciPy goes first, as it transposes the graph for both.
        for package in "scipy", "torch":
            peer = Peer(bench, package)
            for it in peer.run_on("sparse_products", folder, package):
                name = f"{peer.name}: {it['form']}"
                if not it["gap"] < ROUNDING:
                    raise Failed(f"{name} gives another drive than areanet")
                row(name, figure(it["ms"]), f"{figure(it['ms'] / drives[0.02])}×")

    heading("Active sources", "Drive, ms", "For each active connection, ns")
    for share, time in drives.items():
        row(f"{share:.1%}", figure(time), figure(time / (100 * share)))
    heading("A frame settles, ms", "It settles and learns, ms", "Bytes a connection")
    row(*(figure(ours[key]) for key in ("settle", "learn", "bytes")))
