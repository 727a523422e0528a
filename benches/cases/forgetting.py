"""What is kept and what is followed when classes come one after another (8 min).

It needs scikit-learn. The rows for COIL-20 and ETH-80 need `coil20.npz` and `eth80.npz` beside
the fetched data sets, each with `views` as object, view, height, width, channel.
"""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from harness.bench import Bench, Finished, measure
from harness.mnist import data_folder, read_mnist
from harness.table import figure, heading, row
from numpy.typing import NDArray
from sklearn import datasets

Values = NDArray[Any]
FOLLOWED_WITHIN = 500
#: A table with fewer test rows is split this many times, as one row would be points.
FEW_TEST_ROWS, SPLITS = 100, 20


@dataclass(frozen=True)
class Items:
    x: Values
    y: Values

    def __getitem__(self, which: Any) -> "Items":
        return Items(self.x[which], self.y[which])

    def of(self, classes: Iterable[int]) -> "Items":
        return self[np.isin(self.y, list(classes))]

    def repeated(self, frames: int) -> "Items":
        """So many of them, in a new order each time round."""
        rng, size = np.random.default_rng(0), len(self.y)
        return self[
            np.concatenate([rng.permutation(size) for _ in range(0, frames, size)])[:frames]
        ]


Parts = tuple[Items, Items]


def quartered(x: Values, y: Values, seed: int = 0) -> Parts:
    items = Items(x, y)[np.random.default_rng(seed).permutation(len(y))]
    return items[len(y) // 4 :], items[: len(y) // 4]


def digits_like(name: str) -> Parts:
    train, test = (read_mnist(part, name) for part in ("train", "t10k"))
    return Items(train[0].reshape(-1, 28, 28), train[1]), Items(
        test[0].reshape(-1, 28, 28), test[1]
    )


def cifar() -> Parts:
    def read(pattern: str) -> Items:
        files = sorted((data_folder() / "cifar10").glob(pattern))
        rows = np.concatenate([np.fromfile(it, np.uint8) for it in files]).reshape(-1, 3073)
        return Items(rows[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), rows[:, 0])

    return read("data_batch_*.bin"), read("test_batch.bin")


def turntable(name: str) -> Parts:
    """The even views of each object, and the odd ones."""
    views = np.load(data_folder() / f"{name}.npz")["views"]
    views = views[..., 0] if views.shape[-1] == 1 else views
    even, odd = (
        Items(np.concatenate(it), np.arange(len(it)).repeat(it.shape[1]))
        for it in (views[:, ::2], views[:, 1::2])
    )
    return even, odd


def blobs() -> Parts:
    shape = {"n_features": 20, "n_informative": 12, "n_classes": 10, "class_sep": 1.5}
    return quartered(*datasets.make_classification(8000, **shape, random_state=0))


def many_blobs() -> Parts:
    x, y = datasets.make_blobs(6000, 8, centers=60, cluster_std=3.5, random_state=1)[:2]
    return quartered(x, y)


def bundled(name: str) -> Parts:
    return quartered(*getattr(datasets, f"load_{name}")(return_X_y=True))


DATA: dict[str, Callable[[], Parts]] = {
    "MNIST": lambda: digits_like("mnist"),
    "Fashion-MNIST": lambda: digits_like("fashion-mnist"),
    "CIFAR-10": cifar,
    "COIL-20": lambda: turntable("coil20"),
    "ETH-80": lambda: turntable("eth80"),
    "iris": lambda: bundled("iris"),
    "wine": lambda: bundled("wine"),
    "digits": lambda: bundled("digits"),
    "blobs": blobs,
    "many blobs": many_blobs,
}
#: The others get the config that `run --train` chooses.
CONFIGS = {"MNIST": "mnist", "Fashion-MNIST": "fashion-mnist-race", "CIFAR-10": "cifar10-quick"}


class Workshop:
    """Runs areanet on items, through files in a scratch folder."""

    def __init__(self, bench: Bench, folder: str) -> None:
        self.bench, self.paths = bench, (Path(folder) / str(number) for number in count())

    def areanet(self, *words: object, given: str = "") -> Finished:
        return measure(self.bench.binary, *words, f"--threads={self.bench.threads}", given=given)

    def file(self, items: Items) -> Path:
        path = next(self.paths).with_suffix(".npz")
        np.savez(path, x=items.x, y=items.y)
        return path

    def run(self, train: Items, *words: object) -> Path:
        out, options = next(self.paths), self.bench.set_options({"data.test_share": 0})
        self.areanet("run", *words, f"--train={self.file(train)}", f"--out={out}", *options)
        return out

    def stream(self, items: Items, *words: object) -> tuple[Path, float]:
        """The model that it saved, and its seconds."""
        pairs = zip(items.x, items.y.tolist())
        lines = "".join(f'{{"frame":{x.tolist()},"label":{y}}}\n' for x, y in pairs)
        out = next(self.paths)
        return out, self.areanet("stream", *words, f"--out={out}", given=lines).seconds

    def accuracy(self, model: Path, test: Items) -> float:
        return float(
            json.loads(self.areanet("eval", model, self.file(test), "--json").output)["accuracy"]
        )

    def recalls(self, model: Path, test: Items) -> dict[int, float]:
        figures = json.loads(self.areanet("eval", model, self.file(test), "--json").output)
        return {int(it["class"]): it["recall"] or 0 for it in figures["per_class"]}


def config_of(name: str) -> list[str]:
    return [CONFIGS[name]] if name in CONFIGS else []


def percents(*shares: float) -> list[str]:
    return [f"{100 * share:.1f}" for share in shares]


def from_nothing(shop: Workshop, name: str, train: Items, test: Items) -> None:
    model, seconds = shop.stream(train[np.argsort(train.y, kind="stable")], "--new")
    shuffled, _ = shop.stream(train.repeated(len(train.y)), "--new")
    row(name, *percents(*(shop.accuracy(it, test) for it in (model, shuffled))), figure(seconds))


def going_on(shop: Workshop, name: str, train: Items, test: Items) -> None:
    model, classes = shop.run(train, *config_of(name)), int(train.y.max()) + 1
    recalls = shop.recalls(model, test)
    weakest = min(recalls, key=recalls.__getitem__)
    others = test[test.y != weakest]
    flooded, _ = shop.stream(train.of([weakest]).repeated(5000), model, "--learn")
    shares = [shop.accuracy(it, others) for it in (model, flooded)] + [shop.accuracy(model, test)]
    same, frames = np.arange(classes), train.repeated(FOLLOWED_WITHIN)
    for names in (np.roll(same, 1), np.r_[classes, same[1:]], np.r_[1, same[1:]]):
        changed, _ = shop.stream(Items(frames.x, names[frames.y]), model, "--learn")
        shares.append(shop.accuracy(changed, Items(test.x, names[test.y])))
    row(name, *percents(*shares))


def added(shop: Workshop, name: str, train: Items, test: Items) -> None:
    splits = [(train, test)]
    if len(test.y) < FEW_TEST_ROWS:
        x, y = np.concatenate([train.x, test.x]), np.concatenate([train.y, test.y])
        splits = [quartered(x, y, seed) for seed in range(SPLITS)]
    results = [dict(in_two_steps(shop, name, *split)) for split in splits]
    for steps in results[0]:
        row(name, steps, *percents(*np.mean([it[steps] for it in results], axis=0)))


def in_two_steps(
    shop: Workshop, name: str, train: Items, test: Items
) -> Iterator[tuple[str, list[float]]]:
    classes = int(train.y.max()) + 1
    at_once = shop.accuracy(shop.run(train, *config_of(name)), test)
    for known in sorted({max(classes // 2, 2), classes * 9 // 10}):
        old, new = range(known), range(known, classes)
        first = shop.run(train.of(old), *config_of(name))
        model = shop.run(train.of(new), f"--from={first}")
        # The automatic choice may differ between some of the classes and all of them.
        same = at_once
        if name not in CONFIGS:
            same = shop.accuracy(shop.run(train, first / "config.json"), test)
        parts = [shop.accuracy(model, it) for it in (test, test.of(old), test.of(new))]
        yield f"{known} + {classes - known}", [at_once, same, *parts]


def many_classes(shop: Workshop) -> None:
    model, pictures = next(shop.paths), digits_like("mnist")[0].x
    shop.areanet("run", "mnist-race", f"--out={model}")
    for classes in (10, 100, 1000, 3000):
        items = Items(pictures[:classes], 10 + np.arange(classes))
        row(f"{classes:,}", figure(min(shop.stream(items, model, "--learn")[1] for _ in range(3))))


def main(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(bench, scratch)

        def table(work: Callable[..., None], title: str, names: Iterable[str], *cells: str) -> None:
            wanted = [name for name in names if bench.wanted([f"{title}: {name}"])]
            if wanted:
                heading(title, *cells)
            for name in wanted:
                try:
                    parts = DATA[name]()
                except FileNotFoundError as error:
                    row(name, f"not measured: {error.filename} is missing")
                else:
                    work(shop, name, *parts)

        pictures = ["MNIST", "Fashion-MNIST", "COIL-20"]
        table(from_nothing, "Sorted", pictures, "Accuracy, %", "Shuffled", "Seconds")
        flood = "Others, %", "after 5,000 of the weakest class"
        table(going_on, "Going on", DATA, *flood, "All, %", "permuted", "renamed", "merged")
        at_once = "At once, %", "with the first step's network"
        table(added, "Added", DATA, "Classes", *at_once, "In two steps", "old", "new")
        if bench.wanted(["New classes"]):
            heading("New classes", "Seconds")
            many_classes(shop)
