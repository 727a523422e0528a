"""A stream learner on a CSV whose last column is the label: each row is predicted, then learned.

The rows are read and converted off the clock. river's forest takes turns with areanet, a tenth of
the rows at a time, since a shared machine's speed changes within seconds.
"""

import csv
import json
import sys
import time
from importlib.util import find_spec
from typing import Any

from harness.bench import measure

TURNS = 10


def river(columns: list[str], rows: list[list[str]], command: list[str]) -> tuple[int, list[float]]:
    """The forest's mistakes, and its seconds, the command's and any river estimator's."""
    from river.forest import ARFClassifier

    learners: list[Any] = [ARFClassifier(seed=0)]
    if find_spec("areanet"):
        from areanet.river import Classifier

        learners.append(Classifier())
    stream = [(dict(zip(columns, map(float, row))), row[-1]) for row in rows]
    mistakes, seconds, commands = [0] * len(learners), [0.0] * len(learners), 0.0
    for turn in range(TURNS):
        part = stream[turn * len(stream) // TURNS : (turn + 1) * len(stream) // TURNS]
        for index, learner in enumerate(learners):
            start = time.perf_counter()
            for features, label in part:
                mistakes[index] += learner.predict_one(features) != label
                learner.learn_one(features, label)
            seconds[index] += time.perf_counter() - start
        commands += measure(*command).seconds / TURNS
    return mistakes[0], [seconds[0], commands, *seconds[1:]]


def moa(name: str, rows: list[list[str]], command: list[str]) -> tuple[int, list[float]]:
    import numpy as np
    from capymoa.classifier import AdaptiveRandomForestClassifier, SAMkNN
    from capymoa.evaluation import prequential_evaluation
    from capymoa.stream import NumpyStream

    features = np.array([row[:-1] for row in rows], float)
    labels = np.unique([row[-1] for row in rows], return_inverse=True)[1]
    stream = NumpyStream(features, labels, target_type="categorical")
    if name == "moa-forest":
        learner = AdaptiveRandomForestClassifier(stream.get_schema(), ensemble_size=10)
    else:
        learner = SAMkNN(stream.get_schema())
    result = prequential_evaluation(stream, learner, progress_bar=False)
    mistakes = round(len(rows) * (1 - result.cumulative.accuracy() / 100))
    return mistakes, [result.wallclock(), measure(*command).seconds]


def main(path: str, name: str, binary: str) -> None:
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    command = [binary, "stream", "--new", path, "--label", header[-1]]
    is_moa = "moa" in name
    mistakes, seconds = moa(name, rows, command) if is_moa else river(header[:-1], rows, command)
    speeds = [len(rows) / it for it in seconds]
    print(json.dumps({"error": mistakes / len(rows), "rows_per_second": speeds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
