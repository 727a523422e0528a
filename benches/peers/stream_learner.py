"""A stream learner on a CSV whose last column is the label: each row is predicted, then learned.

The rows are read and converted off the clock.
"""

import csv
import json
import sys
import time
from itertools import islice
from typing import Any


def river(name: str, columns: list[str], rows: list[list[str]]) -> tuple[int, float]:
    learner: Any
    if name == "areanet":
        from areanet.river import Classifier

        learner = Classifier()
    else:
        from river.forest import ARFClassifier

        learner = ARFClassifier(seed=0)
    stream = [(dict(zip(columns, map(float, row))), row[-1]) for row in rows]
    mistakes, start = 0, time.perf_counter()
    for features, label in stream:
        mistakes += learner.predict_one(features) != label
        learner.learn_one(features, label)
    return mistakes, time.perf_counter() - start


def moa(name: str, rows: list[list[str]]) -> tuple[int, float]:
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
    return round(len(rows) * (1 - result.cumulative.accuracy() / 100)), result.wallclock()


def main(path: str, name: str, limit: str) -> None:
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = islice(csv.reader(file), int(limit) + 1)
    mistakes, seconds = moa(name, rows) if "moa" in name else river(name, header[:-1], rows)
    print(json.dumps({"error": mistakes / len(rows), "rows_per_second": len(rows) / seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
