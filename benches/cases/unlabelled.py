"""One label for each class after unlabelled clips or stills, with controls (30 min).

It needs scikit-learn, and the files that `harness/turntable.py` describes. Give `--seeds 5`.
"""

import json
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from harness.bench import Bench, Figures, Settings, measure
from harness.mnist import read_mnist
from harness.table import figure, heading, mean, percent, row
from harness.turntable import write_tasks
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.semi_supervised import LabelSpreading

Values = NDArray[Any]
NO_LINKS = {"layers.1.lateral.successor": 0, "layers.1.lateral.runner_up": 0}
NOT_SLOW = {"layers.1.field.normalise": "joint", "layers.1.field.floor": 3}


def run(bench: Bench, settings: Settings, threads: int = 1, **paths: object) -> Figures:
    """`areanet run` with no config, and each of `paths` as the option of that name."""
    with tempfile.TemporaryDirectory() as scratch:
        options = [f"--{name.strip('_')}={it}" for name, it in ({"out": scratch} | paths).items()]
        options += bench.set_options({**settings, "record.checkpoint_seconds": 3600})
        done = measure(bench.binary, "run", "--json", f"--threads={threads}", *options)
    return {**json.loads(done.output), "whole_seconds": done.seconds}


def each_draw(bench: Bench, work: Callable[..., Any]) -> list[Any]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, range(bench.seeds)))


def label_spreading(unlabelled: Values, labelled: Any, test: Any) -> Figures:
    """scikit-learn's, on a graph of ten neighbours in 50 principal components."""
    start, size = time.perf_counter(), labelled["x"][0].size
    # Copies would be each other's only neighbours.
    distinct = {row.tobytes(): row for row in unlabelled.reshape(-1, size)}
    x = np.vstack([labelled["x"].reshape(-1, size), *distinct.values()]).astype(np.float32)
    classes, y = np.unique(labelled["y"], return_inverse=True)
    axes = PCA(50, random_state=0).fit(x)
    model = LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.99, max_iter=300, n_jobs=-1)
    # It seldom converges, and some items get no label at all.
    with warnings.catch_warnings(action="ignore"):
        model.fit(axes.transform(x), np.r_[y, np.full(len(distinct), -1)])
        answers = model.predict(axes.transform(test["x"].reshape(-1, size).astype(np.float32)))
    accuracy = np.mean(classes[answers] == test["y"])
    return {"accuracy": accuracy, "whole_seconds": time.perf_counter() - start}


def timed_row(name: str, runs: list[Figures]) -> None:
    row(name, percent(runs), figure(mean(runs, "whole_seconds")))


def objects(bench: Bench, scratch: Path) -> None:
    controls: dict[str, tuple[str | None, Settings]] = {
        "clips": ("clips", {}),
        "the same frames shuffled": ("shuffled", {}),
        "no links": ("clips", NO_LINKS),
        "no slow features": ("clips", NOT_SLOW),
        "labels alone": (None, {}),
    }
    for name in ("coil20", "eth80"):
        for seed in range(bench.seeds):
            write_tasks(name, seed, scratch / f"{name}{seed}")
        for prefix in ("", "new-"):
            heading(f"{name}, {'objects that no clip showed' if prefix else 'all'}", "%", "Seconds")

            def file(seed: int, kind: str, task: str = f"{name}{{}}/{prefix}") -> Path:
                return scratch / f"{task.format(seed)}{kind}"

            for control, (watched, settings) in controls.items():

                def draw(seed: int, watched: str | None = watched, it: Settings = settings) -> Any:
                    paths = {"train": file(seed, "labelled.npz"), "test": file(seed, "test.npz")}
                    paths |= {"unlabelled": file(seed, f"{watched}.npy")} if watched else {}
                    return run(bench, {**it, "seed": seed}, 1, **paths)

                timed_row(control, each_draw(bench, draw))
            kinds = ("clips.npy", "labelled.npz", "test.npz")
            draws = ([np.load(file(seed, it)) for it in kinds] for seed in range(bench.seeds))
            timed_row("`LabelSpreading`", [label_spreading(*parts) for parts in draws])


def digits(bench: Bench, _scratch: Path) -> None:
    (x, y), (test_x, test_y) = read_mnist("train"), read_mnist("t10k")
    for each in (1, 10):
        heading(f"MNIST, {10 * each} labels", "%", "Seconds")

        def draw(seed: int, more: Settings, threads: int = 1, each: int = each) -> Figures:
            settings = {"data.labels_per_class": each, "seed": seed, **more}
            return run(bench, settings, threads, train="mnist")

        timed_row("links", [draw(seed, {}, bench.threads) for seed in range(bench.seeds)])
        timed_row("no links", each_draw(bench, lambda seed: draw(seed, NO_LINKS)))
        alone = {"train.unlabelled_frames": 0}
        timed_row("labels alone", each_draw(bench, lambda seed, it=alone: draw(seed, it)))
        chosen = (few_of(y, each, seed) for seed in range(bench.seeds))
        test = {"x": test_x, "y": test_y}
        peers = [label_spreading(x, {"x": x[it], "y": y[it]}, test) for it in chosen]
        timed_row("`LabelSpreading`", peers)


def few_of(labels: Values, each: int, seed: int) -> Values:
    rng = np.random.default_rng(seed)
    classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate([rng.choice(items, each, replace=False) for items in classes])


def harm(bench: Bench, scratch: Path) -> None:
    def pictures(name: str, part: str, count: int) -> tuple[Values, Values]:
        x, y = read_mnist(part, name)
        return x[-count:].reshape(-1, 28, 28), y[-count:]

    mnist, fashion = (pictures(name, "train", 10_000) for name in ("mnist", "fashion-mnist"))
    tests = [pictures(name, "t10k", 2000) for name in ("mnist", "fashion-mnist")]
    is_kept = (mnist[1] % 2 == 0) | (np.arange(10_000) % 10 == 0)
    uneven = mnist[0][is_kept], mnist[1][is_kept]
    tasks = {
        "MNIST, even digits ten times as common": (uneven[0], uneven, tests[0]),
        "Fashion-MNIST": (fashion[0], fashion, tests[1]),
        "MNIST, with Fashion-MNIST as the unlabelled data": (fashion[0], mnist, tests[0]),
    }
    for name in ("iris", "wine", "breast_cancer", "digits"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        is_test = np.arange(len(y)) % 3 == 0
        tasks[name] = x[~is_test], (x[~is_test], y[~is_test]), (x[is_test], y[is_test])
    heading("Data", "Labels for each class", "With unlabelled data", "Labels alone")
    for name, (unlabelled, (x, y), test) in tasks.items():
        np.save(scratch / "unlabelled.npy", unlabelled)
        np.savez(scratch / "test.npz", x=test[0], y=test[1])
        for each in (1, 10):
            for seed in range(bench.seeds):
                chosen = few_of(y, each, seed)
                np.savez(scratch / f"{seed}.npz", x=x[chosen], y=y[chosen])

            def draw(seed: int) -> list[Figures]:
                paths = {"train": scratch / f"{seed}.npz", "test": scratch / "test.npz"}
                more = paths | {"unlabelled": scratch / "unlabelled.npy"}
                return [run(bench, {"seed": seed}, 1, **it) for it in (more, paths)]

            row(name, each, *map(percent, zip(*each_draw(bench, draw), strict=True)))


def labelled_clips(bench: Bench, scratch: Path) -> None:
    heading("Every frame labelled", "Clips", "The same frames shuffled")
    for name in ("coil20", "eth80"):

        def draw(seed: int, name: str = name) -> list[Figures]:
            write_tasks(name, seed, task := scratch / f"{name}{seed}")
            files = (task / "full.npz", task / "full-shuffled.npz")
            return [run(bench, {"seed": seed}, train=it, test=task / "test.npz") for it in files]

        row(name, *map(percent, zip(*each_draw(bench, draw), strict=True)))


def occluded(bench: Bench, scratch: Path) -> None:
    smoothings = (0.2, 0.35, 0.5, 0.7, 1)

    def draw(seed: int) -> dict[tuple[int, bool], list[Figures]]:
        write_tasks("eth80", seed, task := scratch / str(seed))
        run(bench, {"seed": seed}, unlabelled=task / "clips.npy", out=task / "watched")
        paths = {"train": task / "labelled.npz", "test": task / "test-clips.npz"}
        stateless = [
            {"layers.1.lateral.expectation": 0, "record.smoothing": it} for it in smoothings
        ]
        return {
            (side, resets): [
                run(bench, {"test": test, **it}, 1, from_=task / "watched", **paths)
                for it in [{}, *stateless]
            ]
            for side, resets in ((10, False), (14, False), (14, True))
            for test in [{"occlusion": {"size": side}, "reset": resets}]
        }

    heading(
        "Square", "Reset between clips", "Expectation", "No state", "Best smoothing", "Its rate"
    )
    draws = each_draw(bench, draw)
    for side, resets in draws[0]:
        expecting, *smoothed = zip(*(it[side, resets] for it in draws), strict=True)
        rated = zip(smoothed, smoothings, strict=True)
        best, rate = max(rated, key=lambda it: mean(it[0], "smoothed_accuracy"))
        figures = percent(expecting), percent(best), percent(best, "smoothed_accuracy")
        row(f"{side}×{side}", "yes" if resets else "no", *figures, rate)


def main(bench: Bench) -> None:
    tables = {it.__name__: it for it in (objects, digits, harm, labelled_clips, occluded)}
    for name in bench.wanted(tables):
        with tempfile.TemporaryDirectory() as scratch:
            tables[name](bench, Path(scratch))
