"""Reading a large CSV, beside `pandas.read_csv` (40 s). It needs pandas."""

import tempfile

import numpy as np
import pandas as pd
from harness.bench import Bench, measure, timed
from harness.table import figure, heading, row


def main(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    tables = {
        "pixels": rng.integers(0, 256, (60_000, 784)) * (rng.random((60_000, 784)) < 0.2),
        "decimals": rng.normal(size=(300_000, 30)).round(5),
    }
    heading("CSV of", "Rows", "Columns", "areanet, s", "pandas, s", "areanet's lead")
    for name in bench.wanted(tables):
        table = pd.DataFrame(tables[name]).add_prefix("x")
        with tempfile.TemporaryDirectory() as scratch:
            path = f"{scratch}/table.csv"
            table.assign(label=rng.integers(0, 10, len(table))).to_csv(path, index=False)
            # With the baseline, `init` reads the file, holds a share out and has nothing to choose.
            ours = measure(bench.binary, "init", "--train", path, "--set=backprop={}").seconds
            theirs = timed(pd.read_csv, path)
        row(name, *table.shape, figure(ours), figure(theirs), f"{figure(theirs / ours)}×")
