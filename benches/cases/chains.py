"""Chaining MNIST's images, beside scikit-learn's search for their nearest neighbours (2 min)."""

import statistics
import subprocess

from harness.bench import Bench, build, timed
from harness.mnist import read_mnist
from harness.table import figure, heading, row
from sklearn.neighbors import NearestNeighbors


def main(bench: Bench) -> None:
    images = read_mnist("train")[0]
    command = [build("--package=areanet-data", "--example=time_chain"), str(images.shape[1])]
    search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(images.astype("float32"))
    rounds = [
        (float(subprocess.check_output(command, input=images.tobytes())), timed(search.kneighbors))
        for _ in range(3)
    ]
    ours, theirs = map(statistics.median, zip(*rounds))
    heading("areanet's whole chain, s", "scikit-learn's neighbours, s", "areanet's lead")
    row(figure(ours), figure(theirs), f"{figure(theirs / ours)}×")
