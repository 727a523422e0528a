"""Seconds that a small PyTorch CNN needs on this CPU to reach a test accuracy.

Each recipe trains from scratch on a one-cycle schedule, and reaches the target if the mean of the
seeds does. Only training is timed. Each trial prints a line of JSON, and the last line is the
quickest recipe and schedule, or null.
"""

import argparse
import json
import math
import statistics
import sys
import time
from dataclasses import asdict, dataclass

import torch
from bench_common import read_mnist
from torch import nn

EPOCHS = (0.5, 0.625, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 8, 12, 20)
Split = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class Recipe:
    channels: tuple[int, int]
    hidden: int
    batch: int
    rate: float
    bfloat16: bool = False


RECIPES = (
    Recipe((16, 32), 128, 128, 1e-2, bfloat16=True),
    Recipe((16, 32), 128, 128, 1e-2),
    Recipe((8, 16), 128, 128, 1.5e-2),
    Recipe((32, 64), 128, 128, 6e-3, bfloat16=True),
)


@dataclass(frozen=True)
class Result:
    recipe: int
    epochs: float
    accuracies: list[float]
    train_seconds: float
    test_seconds: float


def load(data: str, part: str) -> Split:
    pixels, labels = read_mnist(part, data)
    images = torch.tensor(pixels).view(-1, 1, 28, 28) / 255
    return (images - images.mean()) / images.std(), torch.tensor(labels).long()


def network(recipe: Recipe) -> nn.Module:
    first, second = recipe.channels
    return nn.Sequential(
        nn.Conv2d(1, first, 5), nn.MaxPool2d(2), nn.ReLU(),
        nn.Conv2d(first, second, 5), nn.MaxPool2d(2), nn.ReLU(),
        nn.Flatten(), nn.Linear(second * 16, recipe.hidden), nn.ReLU(),
        nn.Linear(recipe.hidden, 10),
    ).to(memory_format=torch.channels_last)  # fmt: skip


def trial(recipe: Recipe, epochs: float, seed: int, train: Split, test: Split) -> list[float]:
    """Returns accuracy, training seconds and test seconds."""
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
    return [(guesses == test[1]).double().mean().item(), trained - start, tested - trained]


class Search:
    """Tries recipes and schedules, and keeps the quickest that reaches the target."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.train, self.test = load(options.data, "train"), load(options.data, "t10k")
        self.best: Result | None = None
        # One seed that falls two standard errors of the test short speaks for all.
        error = math.sqrt(options.target * (1 - options.target) / len(self.test[1]))
        self.hopeless = 0 if options.full else options.target - 2 * error

    def schedules_in_time(self, recipe: int) -> list[float]:
        """Those that might beat the best time. It also warms the recipe's kernels up."""
        few = self.test[0][:250], self.test[1][:250]
        probe = 0.04
        seconds = min(trial(RECIPES[recipe], probe, 0, self.train, few)[1] for _ in range(3))
        limit = self.best.train_seconds if self.best else math.inf
        return [epochs for epochs in EPOCHS if 0.9 * epochs * seconds / probe < limit]

    def reaches(self, recipe: int, epochs: float) -> bool:
        trials = []
        for seed in range(self.options.seeds):
            trials.append(trial(RECIPES[recipe], epochs, seed, self.train, self.test))
            row = dict(zip(("accuracy", "train_seconds", "test_seconds"), trials[-1]))
            print(json.dumps({"recipe": recipe, "epochs": epochs, "seed": seed} | row), flush=True)
            if self.options.pause:
                sys.stdin.readline()
            if trials[0][0] < self.hopeless:
                return False
        accuracy, seconds, test_seconds = map(statistics.mean, zip(*trials))
        if accuracy < self.options.target:
            return False
        if not self.best or seconds < self.best.train_seconds:
            self.best = Result(recipe, epochs, [row[0] for row in trials], seconds, test_seconds)
        return True

    def explore(self, recipe: int, start: float) -> None:
        """From `start` epochs, shortens the schedule while it reaches, or lengthens it until so."""
        schedules = self.schedules_in_time(recipe)
        shorter = [epochs for epochs in schedules if epochs <= start]
        if shorter and self.reaches(recipe, shorter.pop()):
            while shorter and self.reaches(recipe, shorter.pop()):
                pass
        else:
            any(self.reaches(recipe, epochs) for epochs in schedules if epochs > start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["mnist", "fashion-mnist"])
    parser.add_argument("target", type=float, help="the accuracy to reach, such as 0.987")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--recipe", type=int, default=0, help="the recipe to try first")
    parser.add_argument("--epochs", type=float, default=0, help="the schedule to try first")
    parser.add_argument("--full", action="store_true", help="try every schedule, shortest first")
    parser.add_argument("--pause", action="store_true", help="wait for a line after each trial")
    options = parser.parse_args()

    torch.set_num_threads(options.threads)
    search = Search(options)
    for recipe in sorted(range(len(RECIPES)), key=lambda it: it != options.recipe):
        if RECIPES[recipe].bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            continue
        # A later recipe gets all of the best time first: if that fails, so would less.
        hint = math.inf if search.best else options.epochs
        search.explore(recipe, 0 if options.full else hint)
    print(json.dumps(search.best and asdict(search.best)))


if __name__ == "__main__":
    main()
