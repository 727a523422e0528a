"""`stream --new` on each CSV in --streams, beside river's forest and MOA's learners (8 min).

The last column is the label, and the others are numbers. The command is timed from start to exit
with a line out for each row, and each peer only while it predicts and learns. --only names peers.
The river estimator is timed too if a --python has areanet and river. MOA needs Java.
"""

import csv
import json
import statistics
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

from harness.bench import Bench, Failed, Figures, measure
from harness.peer import Peer, version
from harness.table import figure, heading, row

#: Each peer's package, and the rows of a stream that it gets.
PEERS = {
    "river-forest": ("river", 200_000),
    "moa-forest": ("capymoa", 20_000),
    "moa-sam-knn": ("capymoa", 10_000),
}
MOST_TURNS = 7


def calibration_error(answers: list[Figures], labels: list[str]) -> float:
    """The mean gap between confidence and accuracy, in ten even bins."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for answer, label in zip(answers, labels):
        if (confidence := answer["confidence"]) is not None:
            gaps[min(9, int(10 * confidence))] += confidence - (answer["label"] == label)
    return sum(map(abs, gaps.values())) / len(labels)


def command(bench: Bench, path: Path, limit: int | None = None) -> Figures:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as part, path.open() as whole:
        lines = list(islice(whole, limit and limit + 1))
        part.writelines(lines)
        part.flush()
        header, *rows = csv.reader(lines)
        words = bench.binary, "stream", "--new", part.name, "--label", header[-1]
        runs = [measure(*words) for _ in range(3)]
    labels, answers = [it[-1] for it in rows], list(map(json.loads, runs[0].output.splitlines()))
    return {
        "rows": len(rows),
        "error": statistics.mean(it["label"] != label for it, label in zip(answers, labels)),
        "repeating": statistics.mean(a != b for a, b in zip([None, *labels], labels)),
        "calibration": calibration_error(answers, labels),
        "rows_per_second": len(rows) / statistics.median(run.seconds for run in runs),
    }


def turn(
    bench: Bench, path: Path, learner: tuple[str, int], peer: Peer, estimator: Peer | None
) -> list[Figures]:
    """A peer's learner on so many rows, then the command, and then the river estimator."""
    name, limit = learner
    runs = [*peer.run_on("stream_learner", path, name, limit, threads=1)]
    runs.append(command(bench, path, limit))
    if estimator:
        runs += estimator.run_on("stream_learner", path, "areanet", limit, threads=1)
    return runs


def main(bench: Bench) -> None:
    if not bench.streams:
        raise Failed("give the folder of the streams as --streams DIR")
    paths = sorted(bench.streams.glob("*.csv"))
    heading("Stream", "Rows", "Error", "Repeating the last label", "Calibration error")
    for path in paths:
        ours = command(bench, path)
        shares = (f"{ours[key]:.1%}" for key in ("error", "repeating", "calibration"))
        row(path.stem, f"{ours['rows']:,}", *shares)

    has_package = any(version(python, "areanet") for python in bench.python)
    estimator = Peer(bench, "areanet") if has_package else None
    for name in bench.wanted(PEERS):
        package, limit = PEERS[name]
        peer, limit = Peer(bench, package), round(limit * bench.time_factor)
        print(f"\n`{name}`, in {peer.name}, on up to {limit:,} rows:")
        speeds = "Its rows a second", "The command's lead", "The river estimator's lead"
        heading("Stream", "Its error", "areanet's error", *speeds)
        for path in paths:
            made: list[list[Figures]] = []
            rounds = 1
            while len(made) < rounds:
                made.append(turn(bench, path, (name, limit), peer, estimator))
                # A short stream gets several turns, as the machine's speed changes within seconds.
                rounds = min(MOST_TURNS, limit // made[0][1]["rows"]) | 1
            speeds_by_turn = [[it["rows_per_second"] for it in runs] for runs in made]
            ratios = zip(*([it / theirs for it in ours] for theirs, *ours in speeds_by_turn))
            leads = (f"{figure(statistics.median(it))}×" for it in ratios)
            errors = (f"{it['error']:.1%}" for it in made[0][:2])
            speed = statistics.median(it[0] for it in speeds_by_turn)
            row(path.stem, *errors, figure(speed), *leads)
