"""The Numenta Anomaly Benchmark's series, and its standard score for alarms that are on or off.

The first alarm in a labelled window earns up to 1, the earlier the more. A missed window costs 1,
and a false alarm up to 0.11. A series' first 15% of rows, 750 at most, do not count.
"""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

FALSE_ALARM = 0.11
#: Which of the series, in the order of their names, each score is of.
PARTS = {"all": slice(None), "tuning": slice(0, None, 2), "other": slice(1, None, 2)}


@dataclass(frozen=True)
class Series:
    path: Path
    rows: int
    #: The first and the last row of each anomaly.
    windows: list[tuple[int, int]]

    def points(self, alarms: Iterable[int]) -> float:
        best, cost = dict.fromkeys(self.windows, -1.0), 0.0
        for row in (row for row in alarms if row >= min(int(0.15 * self.rows), 750)):
            window = max((window for window in self.windows if window[0] <= row), default=None)
            if window is None:
                cost -= FALSE_ALARM
            elif row <= (last := window[1]):
                place = (row - last - 1) / (last - window[0] + 1)
                best[window] = max(best[window], worth(place) / worth(-1))
            else:
                cost += FALSE_ALARM * worth((row - last) / (last - window[0]))
        return sum(best.values()) + cost


def worth(place: float) -> float:
    """Of an alarm, by its place in window widths from the window's end."""
    return -1.0 if place > 3 else 2 / (1 + math.exp(5 * place)) - 1


def read(folder: Path) -> list[Series]:
    """`windows.json` is NAB's `combined_windows.json`, beside the folders of its series."""
    found = []
    for name, spans in sorted(json.loads((folder / "windows.json").read_text()).items()):
        with (folder / name).open(newline="") as file:
            times = [row["timestamp"] for row in csv.DictReader(file)]
        windows = [(times.index(start[:19]), times.index(end[:19])) for start, end in spans]
        found.append(Series(folder / name, len(times), windows))
    return found


def scores(series: Sequence[Series], alarms: Sequence[Iterable[int]]) -> dict[str, float]:
    """By part. Silence scores 0, and perfection 100."""
    points = [one.points(rows) for one, rows in zip(series, alarms, strict=True)]
    windows = [len(one.windows) for one in series]
    return {name: 50 * (1 + sum(points[it]) / sum(windows[it])) for name, it in PARTS.items()}
