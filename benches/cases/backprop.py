"""`backprop-mnist` beside scikit-learn's MLP with the same layers (40 s). It needs scikit-learn."""

import warnings

import numpy as np
from harness.bench import Bench, timed
from harness.mnist import read_mnist
from harness.table import figure, heading, mean, percent, row
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier


def main(bench: Bench) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    # scikit-learn is faster in single precision.
    train, test = (
        (np.divide(images, 255, dtype=np.float32), labels)
        for images, labels in map(read_mnist, ["train", "t10k"])
    )
    ours, theirs = [], []
    for seed in range(bench.seeds):
        ours.append(bench.run("backprop-mnist", {"seed": seed}))
        model = MLPClassifier((256,), max_iter=10, random_state=seed)
        theirs.append({"train_seconds": timed(model.fit, *train), "accuracy": model.score(*test)})
    heading("Learner", "Accuracy", "Training, s")
    for name, runs in ("`backprop-mnist`", ours), ("scikit-learn", theirs):
        row(name, percent(runs), figure(mean(runs, "train_seconds")))
