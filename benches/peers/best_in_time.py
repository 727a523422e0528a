"""Trains a peer on MNIST for a set time, and prints its best test accuracy and its time."""

import argparse
import itertools
import json
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from bench_common import read_mnist
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


class Learner(Protocol):
    def learn(self, images: Bytes, labels: Bytes) -> None: ...

    def predict(self, images: Bytes) -> NDArray[Any]: ...


def shuffled_parts(count: int, size: int, seed: int) -> Iterator[NDArray[np.int64]]:
    rng = np.random.default_rng(seed)
    for _ in itertools.count():
        yield from np.array_split(rng.permutation(count), count // size)


def main(make: Callable[[int], Learner], part_size: int, test_once: bool = False) -> None:
    """`make` takes a seed. The clock is read after each `part_size` images, and stops for tests."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="the time for training")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--test-every", type=int, default=1, help="test on every nth image")
    options = parser.parse_args()

    images, labels = read_mnist("train")
    test_images, test_labels = (it[:: options.test_every] for it in read_mnist("t10k"))
    learner = make(options.seed)
    tests: list[dict[str, float]] = []
    seconds, frames, next_test = 0.0, 0, options.seconds / 60
    for part in shuffled_parts(len(labels), part_size, options.seed):
        batch = images[part], labels[part]
        start = time.perf_counter()
        learner.learn(*batch)
        learned = time.perf_counter()
        seconds, frames = seconds + learned - start, frames + len(part)
        last = seconds + learned - start > options.seconds
        if last or (seconds >= next_test and not test_once):
            accuracy = float(np.mean(learner.predict(test_images) == test_labels))
            tests.append({"accuracy": accuracy, "train_seconds": seconds, "frames": frames})
            # Tests come as often as keeps them to about a quarter of the training time.
            next_test = seconds + 4 * (time.perf_counter() - learned)
        if last:
            break
    print(json.dumps(max(tests, key=lambda test: test["accuracy"]) | {"tests": len(tests)}))
