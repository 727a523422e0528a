"""`areanet run --train` beside scikit-learn's MLP on standardised columns (1 min).

Both get the same splits. It needs pandas and scikit-learn, and for --mlbench, pyreadr.
"""

import json
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.bench import Bench, measure, timed
from harness.table import figure, heading, row
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

BUNDLED = ["iris", "wine", "breast_cancer", "digits"]
#: The heading of each table's labels.
MLBENCH = {"LetterRecognition": "lettr", "Satellite": "classes", "Shuttle": "Class", "DNA": "Class"}


def bundled(name: str) -> pd.DataFrame:
    features, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    return pd.DataFrame(features).add_prefix("x").assign(label=labels)


def mlbench(folder: Path, name: str) -> pd.DataFrame:
    import pyreadr

    table = pyreadr.read_r(folder / f"{name}.rda")[name]
    labels = table.pop(MLBENCH[name]).cat.codes
    return pd.concat([table.astype(float), labels.rename("label")], axis=1)


def run_areanet(bench: Bench, train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    """The accuracy, and the seconds of the whole command: reading and choosing count too."""
    with tempfile.TemporaryDirectory() as scratch:
        train.to_csv(f"{scratch}/train.csv", index=False)
        test.to_csv(f"{scratch}/test.csv", index=False)
        options = [f"--{part}={scratch}/{part}.csv" for part in ("train", "test")]
        done = measure(bench.binary, "run", *options, f"--out={scratch}/run", "--json")
    return json.loads(done.output)["accuracy"], done.seconds


def run_mlp(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    """The accuracy, and the seconds of fitting."""
    model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
    seconds = timed(model.fit, train.drop(columns="label"), train["label"])
    return model.score(test.drop(columns="label"), test["label"]), seconds


def compare(bench: Bench, name: str, table: pd.DataFrame, splitter: Any) -> None:
    parts = [(table.iloc[a], table.iloc[b]) for a, b in splitter.split(table, table["label"])]
    ours = np.mean([run_areanet(bench, *part) for part in parts], axis=0)
    theirs = np.mean([run_mlp(*part) for part in parts], axis=0)
    cells = f"{ours[0]:.2%}", f"{theirs[0]:.2%}", figure(ours[1]), figure(theirs[1])
    row(name, f"{len(table):,}", len(parts), *cells)


def splits(count: int) -> Any:
    return StratifiedShuffleSplit(count, test_size=0.25, random_state=0)


def main(bench: Bench) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    heading("Table", "Rows", "Splits", "areanet", "MLP", "areanet, s", "MLP, s")
    for name in bench.wanted(BUNDLED):
        compare(bench, name, bundled(name), splits(10))
    for name in bench.wanted(["digits, in 3 unshuffled folds"]):
        compare(bench, name, bundled("digits"), StratifiedKFold(3))
    if bench.mlbench:
        for name in bench.wanted(MLBENCH):
            compare(bench, name, mlbench(bench.mlbench, name), splits(3))
