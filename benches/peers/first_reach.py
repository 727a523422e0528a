"""Trains a peer, and prints a JSON line for each seed and target when it first reaches it.

The clock stops for tests. A seed's last line has no target, and says how far it got.
"""

import argparse
import itertools
import json
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from harness.first_reach import TARGETS, test_points
from harness.mnist import Bytes, read_mnist
from numpy.typing import NDArray

Split = tuple[Bytes, Bytes]


class Learner(Protocol):
    def learn(self, images: Bytes, labels: Bytes) -> None: ...

    def predict(self, images: Bytes) -> NDArray[Any]: ...


def accuracy(learner: Learner, test: Split, target: float) -> float:
    """0 as soon as the mistakes are three standard deviations too many for `target`.

    Some peers take as long to test as to train, and this spares them most of it.
    """
    mistakes = seen = 0
    for images, labels in zip(*(np.split(it, range(250, len(it), 250)) for it in test)):
        mistakes += int(np.sum(learner.predict(images) != labels))
        seen += len(labels)
        if mistakes > (1 - target) * seen + 3 * math.sqrt(target * (1 - target) * seen):
            return 0
    return 1 - mistakes / seen


def reach(
    learner: Learner, train: Split, test: Split, seed: int, deadline: float
) -> Iterator[dict[str, float]]:
    rng, count = np.random.default_rng(seed), len(train[1])
    order = itertools.chain.from_iterable(rng.permutation(count) for _ in itertools.count())
    targets, seconds, frames = list(TARGETS), 0.0, 0
    for point in test_points():
        expected = seconds / frames * (point - frames) if frames else 0
        if not targets or (frames and time.perf_counter() + expected > deadline):
            break
        part = np.fromiter(order, np.int64, point - frames)
        images, labels = train[0][part], train[1][part]
        start = time.perf_counter()
        learner.learn(images, labels)
        seconds, frames = seconds + time.perf_counter() - start, point
        score = accuracy(learner, test, targets[0])
        while targets and score >= targets[0]:
            yield {"target": targets.pop(0), "train_seconds": seconds, "frames": frames}
    yield {"train_seconds": seconds, "frames": frames}


def main(make: Callable[[int], Learner]) -> None:
    """`make` takes a seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60, help="for all seeds, tests included")
    parser.add_argument("--test-images", type=int, help="a random sample; by default, all")
    options = parser.parse_args()

    train, (images, labels) = read_mnist("train", options.data), read_mnist("t10k", options.data)
    sample = np.random.default_rng(0).permutation(len(labels))[: options.test_images]
    test = images[sample], labels[sample]
    for seed in range(options.seeds):
        learner = make(seed)
        deadline = time.perf_counter() + options.seconds / options.seeds
        for line in reach(learner, train, test, seed, deadline):
            print(json.dumps(line | {"seed": seed}), flush=True)
