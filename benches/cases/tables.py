"""`areanet run --train` beside scikit-learn's gradient boosting, on KEEL's tables (3 min).

Both get the same splits. It needs pandas, scikit-learn and --keel.
"""

import json
import math
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from harness.bench import Bench, Failed, measure, timed
from harness.table import figure, heading, row
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedShuffleSplit

#: Nothing may be tuned on these.
TABLES = "chess german magic marketing optdigits phoneme segment splice tic-tac-toe twonorm"
#: Splits are added until about so many rows have been tested, from 3 to 10 of them.
TESTED_ROWS = 5000


def keel(folder: Path, name: str) -> pd.DataFrame:
    table = pd.read_csv(folder / f"{name}.dat", header=None, skipinitialspace=True)
    labels = table.pop(table.columns[-1])
    words = dict.fromkeys(table.select_dtypes(exclude="number"), "category")
    return table.astype(words).add_prefix("x").assign(label=pd.factorize(labels, sort=True)[0])


def run_areanet(
    bench: Bench, train: pd.DataFrame, test: pd.DataFrame, choices: Counter[str]
) -> tuple[float, float]:
    """The accuracy, and the seconds of the whole command: reading and choosing count too."""
    with tempfile.TemporaryDirectory() as scratch:
        train.to_csv(f"{scratch}/train.csv", index=False)
        test.to_csv(f"{scratch}/test.csv", index=False)
        options = [f"--{part}={scratch}/{part}.csv" for part in ("train", "test")]
        options += [f"--out={scratch}/run", f"--threads={bench.threads}", "--json"]
        done = measure(bench.binary, "run", *options)
        config = json.loads(Path(scratch, "run/config.json").read_text(encoding="utf-8"))
    choices["areas" if config["layers"] else config["data"]["encoding"]["derived"]] += 1
    return json.loads(done.output)["accuracy"], done.seconds


def run_boosting(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    """The accuracy, and the seconds of fitting."""
    model = HistGradientBoostingClassifier(random_state=0)
    seconds = timed(model.fit, train.drop(columns="label"), train["label"])
    return model.score(test.drop(columns="label"), test["label"]), seconds


def compare(bench: Bench, name: str, table: pd.DataFrame) -> float:
    """Prints a row, and gives areanet's lead in points."""
    count = min(max(math.ceil(4 * TESTED_ROWS / len(table)), 3), 10)
    splits = StratifiedShuffleSplit(count, test_size=0.25, random_state=0)
    parts = [(table.iloc[a], table.iloc[b]) for a, b in splits.split(table, table["label"])]
    choices: Counter[str] = Counter()
    ours = np.array([run_areanet(bench, *part, choices) for part in parts])
    theirs = np.array([run_boosting(*part) for part in parts])
    leads = 100 * (ours - theirs)[:, 0]
    lead = f"{leads.mean():+.1f} ± {leads.std(ddof=1) / math.sqrt(count):.1f}"
    chosen = ", ".join(f"{kind} {times}" for kind, times in choices.most_common())
    accuracies = (f"{it[:, 0].mean():.1%}" for it in (ours, theirs))
    seconds = (figure(it[:, 1].mean()) for it in (ours, theirs))
    row(name, f"{len(table):,}", *accuracies, lead, chosen, *seconds)
    return float(leads.mean())


def main(bench: Bench) -> None:
    if not bench.keel:
        raise Failed("it needs --keel DIR; docs/own-data.md says where the tables are")
    heading("Table", "Rows", "areanet", "Boosting", "Lead", "Chosen", "areanet, s", "Boosting, s")
    leads = [compare(bench, name, keel(bench.keel, name)) for name in bench.wanted(TABLES.split())]
    print(f"\nThe mean lead is {np.mean(leads):+.2f} points.")
