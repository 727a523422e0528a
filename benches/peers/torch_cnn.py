"""Seconds that a small PyTorch CNN needs on this CPU to reach a test accuracy.

Each recipe trains from scratch on a one-cycle schedule, and reaches the target if the mean of the
seeds does. Only training is timed: scaling and halving the pictures are not. It prints each trial
on stderr, and at the end a line of JSON with the quickest recipe and schedule.
"""

import argparse
import contextlib
import json
import math
import statistics
import sys
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from harness.mnist import read_mnist
from torch import nn

HAS_BFLOAT16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
EPOCHS = (0.5, 0.625, 0.75, 0.875, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 8, 12, 20)
Split = tuple[torch.Tensor, torch.Tensor]
Trial = dict[str, float]


@dataclass(frozen=True)
class Recipe:
    #: Of the pictures: 28, or 14 as in `mnist-race`.
    side: int
    channels: tuple[int, int]
    kernels: tuple[int, int]
    #: The size of the max pooling after each convolution, at a stride of 2, or 1 for none.
    pools: tuple[int, int]
    rate: float = 1e-2
    bfloat16: bool = HAS_BFLOAT16
    hidden: int = 128
    batch: int = 128


#: The likeliest first. The half-size ones were chosen on the last 10,000 training images.
RECIPES = {
    "full-size": Recipe(28, (16, 32), (5, 5), (2, 2)),
    "half-size": Recipe(14, (16, 32), (3, 3), (1, 3)),
    "half-size, 5×5": Recipe(14, (16, 32), (3, 5), (1, 2)),
    "narrow": Recipe(28, (8, 16), (5, 5), (2, 2), rate=1.5e-2, bfloat16=False),
    "half-size, pooled early": Recipe(14, (16, 32), (3, 3), (2, 1)),
    "wide": Recipe(28, (32, 64), (5, 5), (2, 2), rate=6e-3),
}
if HAS_BFLOAT16:
    RECIPES["full-size, float32"] = Recipe(28, (16, 32), (5, 5), (2, 2), bfloat16=False)


@cache
def load(data: str, part: str, side: int) -> Split:
    pixels, labels = read_mnist(part, data)
    images = nn.functional.avg_pool2d(torch.tensor(pixels).view(-1, 1, 28, 28) / 255, 28 // side)
    return (images - images.mean()) / images.std(), torch.tensor(labels).long()


def network(recipe: Recipe) -> nn.Module:
    """Every recipe's convolutions end at 4×4 places."""
    layers, inputs = [], 1
    for channels, kernel, pool in zip(recipe.channels, recipe.kernels, recipe.pools):
        layers.append(nn.Conv2d(inputs, channels, kernel))
        layers += [nn.MaxPool2d(pool, 2), nn.ReLU()] if pool > 1 else [nn.ReLU()]
        inputs = channels
    layers += [nn.Flatten(), nn.Linear(inputs * 16, recipe.hidden), nn.ReLU()]
    layers.append(nn.Linear(recipe.hidden, 10))
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def trial(recipe: Recipe, epochs: float, seed: int, train: Split, test: Split) -> Trial:
    torch.manual_seed(seed)
    net = network(recipe)
    # Autocast would convert each batch on the clock, to the same values.
    kind = torch.bfloat16 if recipe.bfloat16 else torch.float32
    images, test_images = train[0].to(kind), test[0].to(kind)
    steps = int(epochs * len(images) / recipe.batch)
    order = torch.cat([torch.randperm(len(images)) for _ in range(int(epochs) + 1)])
    optimiser = torch.optim.AdamW(net.parameters(), recipe.rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.rate, total_steps=steps, pct_start=0.2, anneal_strategy="linear"
    )
    start = time.perf_counter()
    for batch in order.split(recipe.batch)[:steps]:
        with torch.autocast("cpu", enabled=recipe.bfloat16):
            loss = nn.functional.cross_entropy(net(images[batch]), train[1][batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    trained = time.perf_counter()
    with torch.inference_mode(), torch.autocast("cpu", enabled=recipe.bfloat16):
        guesses = torch.cat([net(batch).argmax(1) for batch in test_images.split(250)])
    tested = time.perf_counter()
    accuracy = (guesses == test[1]).double().mean().item()
    return {
        "accuracy": accuracy,
        "train_seconds": trained - start,
        "test_seconds": tested - trained,
    }


class OutOfTime(Exception):
    """The next trials would end too late."""


class Search:
    """Tries recipes and schedules, and keeps the quickest that reaches the target."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.deadline = options, time.perf_counter() + options.seconds
        self.best: dict[str, Any] = {}
        self.best_seconds = math.inf
        # A first seed that falls two standard errors of the test short speaks for all.
        error = math.sqrt(options.target * (1 - options.target) / 10_000)
        self.hopeless = options.target - 2 * error

    def trial(self, name: str, epochs: float, seed: int) -> Trial:
        recipe = RECIPES[name]
        train, test = (load(self.options.data, it, recipe.side) for it in ("train", "t10k"))
        return trial(recipe, epochs, seed, train, test)

    def reaches(self, name: str, epochs: float, expected_seconds: float) -> bool:
        if time.perf_counter() + self.options.seeds * expected_seconds > self.deadline:
            raise OutOfTime
        trials = []
        for seed in range(self.options.seeds):
            trials.append(self.trial(name, epochs, seed))
            print(f"  {name}, {epochs} epochs, seed {seed}: {trials[-1]}", file=sys.stderr)
            if trials[0]["accuracy"] < self.hopeless:
                return False
        if statistics.mean(it["accuracy"] for it in trials) < self.options.target:
            return False
        seconds = statistics.mean(it["train_seconds"] for it in trials)
        if seconds < self.best_seconds:
            self.best_seconds = seconds
            self.best = {"recipe": name, "epochs": epochs, "trials": trials}
        return True

    def explore(self, name: str) -> None:
        """From a first schedule, shortens it while it reaches, or lengthens it until it does."""
        # This also warms the recipe's kernels up.
        pace = min(self.trial(name, 0.04, 0)["train_seconds"] for _ in range(2)) / 0.04
        schedules = [epochs for epochs in EPOCHS if 0.9 * epochs * pace < self.best_seconds]
        # A later recipe gets all of the best time first: if that fails, so would less.
        first = math.inf if self.best else self.options.epochs

        def reaches(epochs: float) -> bool:
            return self.reaches(name, epochs, epochs * pace)

        shorter = [epochs for epochs in schedules if epochs <= first]
        if shorter and reaches(shorter.pop()):
            while shorter and reaches(shorter.pop()):
                pass
        else:
            any(reaches(epochs) for epochs in schedules if epochs > first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["mnist", "fashion-mnist"])
    parser.add_argument("target", type=float, help="the accuracy to reach, such as 0.987")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=float, default=0, help="the schedule to try first")
    parser.add_argument("--seconds", type=float, default=math.inf, help="for the whole search")
    search = Search(parser.parse_args())

    unfinished = list(RECIPES)
    with contextlib.suppress(OutOfTime):
        for name in RECIPES:
            search.explore(name)
            unfinished.remove(name)
    print(json.dumps(search.best | {"unfinished": unfinished}))


if __name__ == "__main__":
    main()
