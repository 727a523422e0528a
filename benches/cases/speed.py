"""This areanet's time over that of --against, in the races and the workloads of `wide` (5 min).

The two take turns, and swap places in each pair, so a drifting machine favours neither. A ratio is
the median over the pairs. Its noise is half the width of a 95% confidence interval. With --only,
the chosen rows share all of the time.
"""

import math
import statistics
import tempfile
import time
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path

from harness.bench import Bench, Failed, Figures, Settings
from harness.table import figure, heading, row
from harness.workloads import WORKLOADS, second_half

SECONDS = 290
RACES = ["mnist", "mnist-race", "mnist-race-99", "fashion-mnist-race"]
#: How many times a workload's time a race gets.
RACE_WEIGHT = 4
#: Three pairs of it would take all of the time, so it runs only when --only names it.
TOO_SLOW = "100 million connections"
#: The share of its frames that a workload runs: half, or less for these.
SHARES = {"4,096 tiny areas": 0.15, "10 million connections": 0.25}
Timing = Callable[[Figures], float]
RACE_TIMINGS: dict[str, Timing] = {
    "Training": itemgetter("train_seconds"),
    "Testing": itemgetter("test_seconds"),
    "Whole command": itemgetter("whole_seconds"),
}
WORKLOAD_TIMINGS: dict[str, Timing] = {
    "Learning": lambda run: second_half(run)[0],
    "Testing": itemgetter("test_seconds"),
    "Whole command": itemgetter("whole_seconds"),
}


def pairs(bench: Bench, config: str, settings: Settings, seconds: float) -> list[list[Figures]]:
    """Three pairs of runs, ours first in each, and as many more as fit into `seconds`."""
    binaries, start = bench.both_binaries(), time.perf_counter()
    made: list[list[Figures]] = []
    while len(made) < 3 or (time.perf_counter() - start) * (1 + 1 / len(made)) < seconds:
        turn = -1 if len(made) % 2 else 1
        made.append([bench.run(config, settings, binary=it) for it in binaries[::turn]][::turn])
    return made


def students_t(freedom: int) -> float:
    """The 97.5% quantile, to within a few percent from two degrees of freedom on."""
    return 1.96 + 2.37 / freedom + 4 / freedom**2


def compare(name: str, made: list[list[Figures]], timings: dict[str, Timing]) -> list[float]:
    """Prints a row, and gives its ratios."""
    cells, ratios = [], []
    for timing in timings.values():
        logs = [math.log(timing(ours) / timing(theirs)) for ours, theirs in made]
        ratios.append(math.exp(statistics.median(logs)))
        noise = students_t(len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
        seconds = figure(statistics.median(timing(ours) for ours, _ in made))
        cell = f"{ratios[-1]:.3f} ({noise:.1%}; {seconds} s)"
        cells.append(f"**{cell}**" if ratios[-1] > 1.05 + noise else cell)
    ours, theirs = made[0]
    memory = f"{ours['peak_megabytes'] / theirs['peak_megabytes']:.2f}"
    same = "yes" if ours["model_digest"] == theirs["model_digest"] else "**no**"
    row(name, len(made), *cells, memory, same)
    return ratios


def main(bench: Bench) -> None:
    bench.both_binaries()
    races = bench.wanted(RACES)
    workloads = [name for name in bench.wanted(WORKLOADS) if bench.only or name != TOO_SLOW]
    end = time.perf_counter() + SECONDS * bench.time_factor
    weight_left = RACE_WEIGHT * len(races) + len(workloads)
    print("\nEach cell is a ratio (its noise; our time). Bold is over 1.05 by more than the noise.")

    heading("Config", "Pairs", *RACE_TIMINGS, "Peak memory", "Same model")
    for config in races:
        seconds = (end - time.perf_counter()) * RACE_WEIGHT / weight_left
        weight_left -= RACE_WEIGHT
        compare(f"`{config}`", pairs(bench, config, {}, seconds), RACE_TIMINGS)

    heading("Workload", "Pairs", *WORKLOAD_TIMINGS, "Peak memory", "Same model")
    ratios = []
    for name in workloads:
        seconds = (end - time.perf_counter()) / weight_left
        weight_left -= 1
        with tempfile.TemporaryDirectory() as scratch:
            settings = WORKLOADS[name].settings(Path(scratch), SHARES.get(name, 0.5))
            try:
                made = pairs(bench, "mnist", settings, seconds)
                ratios.append(compare(name, made, WORKLOAD_TIMINGS))
            except Failed as error:
                row(name, f"**failed**: {error}")
    if ratios:
        means = (f"{statistics.geometric_mean(column):.3f}" for column in zip(*ratios))
        row("geometric mean", "", *means, "", "")
    if len(ratios) < len(workloads):
        raise Failed(f"{len(workloads) - len(ratios)} of the workloads failed")
