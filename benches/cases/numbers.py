"""Forecasts, sequences of symbols, and regression beside scikit-learn (5 min).

The parts, for --only, are `forecasts`, which needs --nab, `symbols`, and `regression`, which takes
each CSV in --regression with its values in the last column. It needs pandas and scikit-learn.
"""

import json
import statistics
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.bench import Bench, Failed, measure, timed
from harness.peer import Peer
from harness.table import figure, heading, row
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

AHEAD, FIRST_ROW, WEEK = 5, 5000, 336


def stream(bench: Bench, *words: object) -> tuple[list[Any], float]:
    runs = [measure(bench.binary, "stream", "--new", *words) for _ in range(3)]
    lines = list(map(json.loads, runs[0].output.splitlines()))
    return lines, statistics.median(run.seconds for run in runs)


def forecast(bench: Bench, name: str, path: Path, period: int) -> None:
    values = pd.read_csv(path)["value"].to_numpy()
    late = values[FIRST_ROW:]

    def error(answers: Any) -> str:
        made = np.array(answers[FIRST_ROW - AHEAD : -AHEAD], float)
        return f"{np.abs(made - late).sum() / late.sum():.1%}"

    lines, seconds = stream(bench, path, "--value=value", f"--ahead={AHEAD}")
    pairs = zip(lines[FIRST_ROW - AHEAD :], late, strict=False)
    held = statistics.mean(bool(it["low"] <= value <= it["high"]) for it, value in pairs)
    cells = [f"{error([it['value'] for it in lines])} in {figure(seconds)} s", f"{held:.1%}"]
    cells.append(error(np.roll(values, period - AHEAD)))
    for peer in "holt-winters", "snarimax":
        [theirs] = Peer(bench, "river").run_on("series", peer, AHEAD, period, path, threads=1)
        cells.append(f"{error(theirs['answers'])} in {figure(theirs['seconds'])} s")
    row(name, *cells)


def forecasts(bench: Bench, folder: Path) -> None:
    if not bench.nab:
        raise Failed("give NAB's folder as --nab DIR")
    taxis = bench.nab / "realKnownCause" / "nyc_taxi.csv"
    heading("Series", "areanet", "In its interval", "A period before", "Holt-Winters", "SNARIMAX")
    forecast(bench, "nyc_taxi", taxis, WEEK)
    values = pd.read_csv(taxis)["value"].to_numpy()
    rows, noise = np.arange(len(values)), np.random.default_rng(1).normal(0, 2, len(values))
    others = {
        "nyc_taxi with no times": (values, WEEK),
        "the same, stretched to days of 53.3 rows": (
            np.interp(np.arange(0, rows[-1], 0.9), rows, values),
            373,
        ),
        "periods of 29 and 173 rows, with noise": (
            100 + 30 * np.sin(rows * 2 * np.pi / 29) + 40 * (rows % 173 < 60) + noise,
            173,
        ),
    }
    for name, (series, period) in others.items():
        pd.DataFrame({"value": series}).to_csv(folder / "series.csv", index=False)
        forecast(bench, name, folder / "series.csv", period)


def symbols(bench: Bench, folder: Path) -> None:
    """Words come in a random order, and the last symbols of the later half are scored."""
    heading("Words", "Shared symbols", "Last symbol right", "By chance")
    for count, shared in (2, 2), (2, 8), (8, 8):
        middle = "abcdefgh"[:shared]
        words = [[f"start{word}", *middle, f"end{word}"] for word in range(count)]
        shares = []
        for seed in range(bench.seeds):
            order = np.random.default_rng(seed).integers(count, size=1000)
            text = [symbol for word in order for symbol in words[word]]
            (folder / "symbols.csv").write_text("\n".join(["symbol", *text]))
            lines, _ = stream(bench, folder / "symbols.csv", "--label=symbol", "--ahead=1")
            ends = [at for at in range(len(text) // 2, len(text)) if text[at].startswith("end")]
            shares.append(statistics.mean(lines[at - 1]["label"] == text[at] for at in ends))
        row(count, shared, f"{statistics.mean(shares):.1%}", f"{1 / count:.1%}")


def regress(bench: Bench, table: Any, seed: int, folder: Path) -> list[float]:
    """Our RMSE, ridge's and the MLP's; our coverage; and the MLP's time over ours."""
    value, encoded = table.columns[-1], pd.get_dummies(table).astype(float)
    train, test = train_test_split(table.index, test_size=0.2, random_state=seed)
    table.loc[train].to_csv(folder / "train.csv", index=False)
    table.loc[test].to_csv(folder / "test.csv", index=False)
    with tempfile.TemporaryDirectory() as out:
        data = (
            f"--train={folder / 'train.csv'}",
            f"--test={folder / 'test.csv'}",
            f"--value={value}",
        )
        options = f"--out={out}", f"--seed={seed}", f"--threads={bench.threads}", "--json"
        done = measure(bench.binary, "run", *data, *options)
    ours, values, errors = json.loads(done.output), encoded.pop(value), []
    for learner in RidgeCV(np.logspace(-3, 3, 13)), MLPRegressor(random_state=seed):
        scaled = make_pipeline(StandardScaler(), learner)
        peer = TransformedTargetRegressor(scaled, transformer=StandardScaler())
        seconds = timed(peer.fit, encoded.loc[train], values[train])
        errors.append(root_mean_squared_error(values[test], peer.predict(encoded.loc[test])))
    return [ours["rmse"], *errors, ours["coverage"], seconds / done.seconds]


def regression(bench: Bench, folder: Path) -> None:
    if not bench.regression:
        raise Failed("give the folder of the tables as --regression DIR")
    warnings.simplefilter("ignore", ConvergenceWarning)
    errors = "RMSE", "Ridge's", "The MLP's", "Over the better"
    heading("Table", "Rows", *errors, "In the interval", "Speed over the MLP's")
    ratios = []
    for path in sorted(bench.regression.glob("*.csv")):
        table = pd.read_csv(path)
        runs = np.array([regress(bench, table, seed, folder) for seed in range(bench.seeds)])
        ours, ridge, mlp, coverage, lead = runs.mean(0)
        ratios.append(ours / min(ridge, mlp))
        own = f"{figure(ours)} ± {figure(runs[:, 0].std(ddof=1))}"
        cells = own, figure(ridge), figure(mlp), f"{ratios[-1]:.3f}", f"{coverage:.1%}"
        row(path.stem, f"{len(table):,}", *cells, f"{figure(lead)}×")
    row("mean", "", "", "", "", f"{statistics.mean(ratios):.3f}", "", "")


def main(bench: Bench) -> None:
    parts = {"forecasts": forecasts, "symbols": symbols, "regression": regression}
    for name in bench.wanted(parts):
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](bench, Path(scratch))
