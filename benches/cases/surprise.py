"""Alarms on --nab, unknown pictures, and the speed of both (8 min).

The parts, for --only, are `alarms`, `alarm-speed`, `predict-speed`, `digits`, `fashion` and `coil`.
The last needs --coil: an .npz whose `views` are 20 objects × 72 views. It needs scikit-learn.
"""

import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import mnist, nab
from harness.bench import Bench, Failed, measure
from harness.peer import Peer, version
from harness.table import figure, heading, row
from sklearn.metrics import roc_auc_score

#: The rows after an alarm that raise none, as in areanet.
QUIET = 32
#: Pictures to learn and their labels, then known and unknown pictures.
Task = tuple[Any, Any, Any, Any]


def pictures(bench: Bench, name: str, part: str) -> tuple[Any, Any]:
    measure(bench.binary, "data", "fetch", name)
    images, labels = mnist.read_mnist(part, name)
    return images.reshape(-1, 28, 28), labels


def nab_series(bench: Bench) -> list[nab.Series]:
    if not bench.nab:
        raise Failed("give NAB's folder as --nab DIR")
    return nab.read(bench.nab)


def spaced(is_high: Any) -> list[int]:
    alarms = [-QUIET - 1]
    for at in np.flatnonzero(is_high):
        if at - alarms[-1] > QUIET:
            alarms.append(int(at))
    return alarms[1:]


def new_extremes(path: Path) -> list[int]:
    values = np.loadtxt(path, delimiter=",", skiprows=1, usecols=1)
    low, high = np.minimum.accumulate(values)[:-1], np.maximum.accumulate(values)[:-1]
    excess = np.maximum(values[1:] - high, low - values[1:])
    return spaced(np.r_[False, excess > 0.01 * (high - low)])


def alarms(bench: Bench) -> None:
    series, peer = nab_series(bench), Peer(bench, "river")
    heading("Detector", *nab.PARTS)

    def show(name: str, rows: list[list[int]]) -> None:
        row(name, *(f"{score:.1f}" for score in nab.scores(series, rows).values()))

    words = bench.binary, "stream", "--new", "--summary"
    show("areanet", [json.loads(measure(*words, it.path).output)["alarms"] for it in series])
    show("new extremes alone", [new_extremes(it.path) for it in series])
    found = peer.run_on("series", "trees", 0, 0, *(it.path for it in series), threads=1)
    levels = [np.array(it["answers"]) for it in found]
    limits = np.quantile(np.concatenate(levels[::2]), 1 - np.geomspace(1e-4, 0.1, 30))
    tried = [[spaced(it > limit) for it in levels] for limit in limits]
    best = max(tried, key=lambda rows: nab.scores(series, rows)["tuning"])
    show(f"half-space trees in {peer.name}, at their best limit on `tuning`", best)


def alarm_speed(bench: Bench) -> None:
    series = sorted(nab_series(bench), key=lambda it: it.rows)
    peer = Peer(bench, "river")
    has_package = any(version(python, "areanet") for python in bench.python)
    heading("Series", "Rows", "The trees' rows a second", "The command's lead", "river estimator's")
    for one in series[len(series) // 2], series[-1]:
        [trees] = peer.run_on("series", "trees", 0, 0, one.path, threads=1)
        runs = [measure(bench.binary, "stream", "--new", one.path) for _ in range(5)]
        seconds = [statistics.median(run.seconds for run in runs)]
        if has_package:
            found = Peer(bench, "areanet").run_on("series", "areanet-detector", 0, 0, one.path)
            seconds.append(found[0]["seconds"])
        leads = (f"{figure(trees['seconds'] / it)}×" for it in seconds)
        row(one.path.stem, f"{one.rows:,}", figure(one.rows / trees["seconds"]), *leads)


def predict_speed(bench: Bench) -> None:
    """`predict --json` against that of --against, an areanet with no surprise."""
    heading("`predict` on 60,000 digits", "Seconds", "With surprise, it takes")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "digits.npy", pictures(bench, "mnist", "train")[0])
        ways = {"`--json`": (bench.binary, "--json")}
        if bench.against:
            ways["`--json` of --against"] = (bench.against, "--json")
        seconds: dict[str, list[float]] = {name: [] for name in ways}
        for number, (binary, *_) in enumerate(ways.values()):
            bench.run("mnist", {}, binary=binary, keep=folder / str(number))
        for _ in range(11):
            for number, (name, (binary, *options)) in enumerate(ways.items()):
                words = "predict", folder / str(number), folder / "digits.npy", *options
                seconds[name].append(measure(binary, *words, f"--threads={bench.threads}").seconds)
        for name, times in seconds.items():
            ratio = statistics.median(seconds["`--json`"]) / statistics.median(times)
            row(name, figure(statistics.median(times)), f"{ratio:.3f}×")


def digit_tasks(bench: Bench) -> Iterator[Task]:
    (train, labels), (test, truth) = (pictures(bench, "mnist", it) for it in ("train", "t10k"))
    for seed in range(5):
        six = np.random.default_rng(seed).permutation(10)[:6]
        learned, known = np.isin(labels, six), np.isin(truth, six)
        yield train[learned], labels[learned], test[known], test[~known]


def fashion_tasks(bench: Bench) -> Iterator[Task]:
    known, unknown = (pictures(bench, name, "t10k")[0] for name in ("mnist", "fashion-mnist"))
    for _ in range(bench.seeds):
        yield *pictures(bench, "mnist", "train"), known, unknown


def coil_tasks(bench: Bench) -> Iterator[Task]:
    if not bench.coil:
        raise Failed("give COIL-20 as --coil FILE")
    views = np.load(bench.coil)["views"]
    for seed in range(5):
        known, unknown = views[np.random.default_rng(seed).permutation(20).reshape(2, 10)]
        parts = known[:, ::2], known[:, 1::2], unknown[:, 1::2]
        train, known, unknown = (it.reshape(-1, *views.shape[2:]) for it in parts)
        yield train, np.repeat(np.arange(10), len(train) // 10), known, unknown


def judged(bench: Bench, task: Task, seed: int) -> list[float]:
    """The AUC of surprise and of low confidence, and the shares that are marked `unknown`."""
    train, labels, known, unknown = task
    with tempfile.TemporaryDirectory() as scratch:
        folder, threads = Path(scratch), f"--threads={bench.threads}"
        np.savez(folder / "train.npz", x=train, y=labels)
        np.save(folder / "test.npy", np.concatenate([known, unknown]))
        options = f"--out={folder / 'run'}", f"--seed={seed}", "--set=data.test_share=0", threads
        measure(bench.binary, "run", "--train", folder / "train.npz", *options)
        done = measure(
            bench.binary, "predict", folder / "run", folder / "test.npy", "--json", threads
        )
    lines = list(map(json.loads, done.output.splitlines()))
    surprise, confidence, marked = (
        np.array([line[key] for line in lines]) for key in ("surprise", "confidence", "unknown")
    )
    is_new = np.arange(len(lines)) >= len(known)
    areas = roc_auc_score(is_new, surprise), roc_auc_score(is_new, -confidence)
    return [*areas, marked[~is_new].mean(), marked[is_new].mean()]


def main(bench: Bench) -> None:
    parts = {"alarms": alarms, "alarm-speed": alarm_speed, "predict-speed": predict_speed}
    for name in bench.wanted(parts):
        parts[name](bench)
    tasks = {"digits": digit_tasks, "fashion": fashion_tasks, "coil": coil_tasks}
    if names := bench.wanted(tasks):
        heading("Task", "AUC", "AUC of confidence", "Known marked unknown", "Unknown marked so")
    for name in names:
        runs = np.array([judged(bench, task, seed) for seed, task in enumerate(tasks[name](bench))])
        cells = (f"{it.mean():.3f} ± {it.std(ddof=1):.3f}" for it in runs.T)
        row(name, *cells)
