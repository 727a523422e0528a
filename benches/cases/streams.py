"""`stream --new` on each CSV in --streams, beside river's forest and MOA's learners (8 min).

The last column is the label, and the others are numbers. The command is timed from start to exit
with a line out for each row, and each peer only while it predicts and learns. --only names peers.
The river estimator is timed too if the --python that has river has areanet. MOA needs Java.
"""

import csv
import json
import statistics
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

from harness.bench import Bench, Failed, Figures, measure
from harness.peer import Peer
from harness.table import figure, heading, row

#: Each peer's package, and the rows of a stream that it gets.
PEERS = {
    "river-forest": ("river", 200_000),
    "moa-forest": ("capymoa", 20_000),
    "moa-sam-knn": ("capymoa", 10_000),
}


def calibration_error(answers: list[Figures], labels: list[str]) -> float:
    """The mean gap between confidence and accuracy, in ten even bins."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for answer, label in zip(answers, labels):
        if (confidence := answer["confidence"]) is not None:
            gaps[min(9, int(10 * confidence))] += confidence - (answer["label"] == label)
    return sum(map(abs, gaps.values())) / len(labels)


def command(bench: Bench, path: Path) -> Figures:
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    output = measure(bench.binary, "stream", "--new", path, "--label", header[-1]).output
    labels, answers = [it[-1] for it in rows], list(map(json.loads, output.splitlines()))
    return {
        "rows": len(rows),
        "error": statistics.mean(it["label"] != label for it, label in zip(answers, labels)),
        "repeating": statistics.mean(a != b for a, b in zip([None, *labels], labels)),
        "calibration": calibration_error(answers, labels),
    }


def main(bench: Bench) -> None:
    if not bench.streams:
        raise Failed("give the folder of the streams as --streams DIR")
    paths = sorted(bench.streams.glob("*.csv"))
    heading("Stream", "Rows", "Error", "Repeating the last label", "Calibration error")
    for path in paths:
        ours = command(bench, path)
        shares = (f"{ours[key]:.1%}" for key in ("error", "repeating", "calibration"))
        row(path.stem, f"{ours['rows']:,}", *shares)

    for name in bench.wanted(PEERS):
        package, limit = PEERS[name]
        peer, limit = Peer(bench, package), round(limit * bench.time_factor)
        print(f"\n`{name}`, in {peer.name}, on up to {limit:,} rows:")
        speeds = "Its rows a second", "The command's lead", "The river estimator's lead"
        heading("Stream", "Its error", "areanet's error", *speeds)
        for path in paths:
            with tempfile.TemporaryDirectory() as scratch, path.open() as whole:
                part = Path(scratch, path.name)
                part.write_text("".join(islice(whole, limit + 1)), encoding="utf-8")
                [theirs] = peer.run_on("stream_learner", part, name, bench.binary, threads=1)
                errors = (f"{it['error']:.1%}" for it in (theirs, command(bench, part)))
            speed, *ours = theirs["rows_per_second"]
            row(path.stem, *errors, figure(speed), *(f"{figure(it / speed)}×" for it in ours))
