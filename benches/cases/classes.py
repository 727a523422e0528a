"""Tables of very many classes, beside the nearest class mean (2 min).

Each class is a round cloud in 20 columns, which suits the nearest mean as well as anything can.
"""

import json
import tempfile

import numpy as np
from harness.bench import Bench, measure
from harness.table import figure, heading, row

COLUMNS, ROWS_EACH, TEST_ROWS, NOISE = 20, 5, 5000, 0.65


def main(bench: Bench) -> None:
    heading("Classes", "Accuracy", "The nearest mean's", "Seconds", "ns for a row and a class")
    for classes in 1000, round(10_000 * bench.time_factor):
        rng = np.random.default_rng(0)
        centres = rng.normal(size=(classes, COLUMNS))
        y_train = rng.permutation(np.arange(classes).repeat(ROWS_EACH))
        y_test = rng.integers(classes, size=TEST_ROWS)
        x_train, x_test = (np.float32(rng.normal(centres[y], NOISE)) for y in (y_train, y_test))
        with tempfile.TemporaryDirectory() as scratch:
            path = f"{scratch}/table.npz"
            np.savez(path, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
            options = f"--train={path}", f"--test={path}", f"--out={scratch}/run", "--json"
            run = json.loads(measure(bench.binary, "run", *options).output)
        means = np.zeros_like(centres)
        np.add.at(means, y_train, x_train / ROWS_EACH)
        nearest = (x_test @ means.T - (means * means).sum(axis=1) / 2).argmax(axis=1)
        shares = (f"{it:.1%}" for it in (run["accuracy"], np.mean(nearest == y_test)))
        seconds = run["train_seconds"]
        each = 1e9 * seconds / len(y_train) / classes
        row(f"{classes:,}", *shares, figure(seconds), figure(each))
