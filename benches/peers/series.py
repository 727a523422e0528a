"""river's learners on CSV files of `timestamp,value`, with a line of JSON for each file.

The rows are read and converted off the clock.
"""

import csv
import json
import sys
import time
from typing import Any

from river import anomaly, linear_model, optim, preprocessing, time_series


def new_detector(name: str) -> Any:
    if name == "areanet-detector":
        from areanet.river import AnomalyDetector

        return AnomalyDetector()
    return preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0)


def scores(detector: Any, values: list[float]) -> list[float]:
    """Each row's score, before it is learned."""
    found = []
    for value in values:
        found.append(detector.score_one({"value": value}))
        detector.learn_one({"value": value})
    return found


def forecasts(name: str, values: list[float], ahead: int, period: int) -> list[float]:
    """The forecast that each row gives. Both learners are told the series' longest period.

    Their settings were the best of a few on the first 5,000 rows of the taxis.
    """
    model: Any
    if name == "holt-winters":
        model = time_series.HoltWinters(0.1, 1e-4, 0.3, seasonality=period, multiplicative=True)
    else:
        regression = linear_model.LinearRegression(optim.SGD(0.001), intercept_lr=0)
        regressor = preprocessing.StandardScaler() | regression
        model = time_series.SNARIMAX(p=4, d=0, q=0, m=period, sd=1, sp=1, regressor=regressor)
    found = []
    for row, value in enumerate(values):
        model.learn_one(value)
        found.append(model.forecast(ahead)[-1] if row > 2 * period else value)
    return found


def main(name: str, ahead: str, period: str, *paths: str) -> None:
    for path in paths:
        with open(path, newline="", encoding="utf-8") as file:
            values = [float(row["value"]) for row in csv.DictReader(file)]
        detector = new_detector(name)
        start = time.perf_counter()
        if int(ahead):
            answers = forecasts(name, values, int(ahead), int(period))
        else:
            answers = scores(detector, values)
        print(json.dumps({"answers": answers, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
