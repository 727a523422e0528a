"""Training time until areanet and four others first reach accuracies on MNIST (8 min)."""

import statistics
from dataclasses import dataclass

from harness.bench import Bench, Figures
from harness.first_reach import TARGETS, test_points
from harness.peer import Peer
from harness.table import figure, heading, median, row


@dataclass(frozen=True)
class Rival:
    name: str
    package: str
    program: str
    #: For all seeds, tests included.
    seconds: float
    #: The slow ones get one seed, and are tested on a sample.
    test_images: int | None = None


RIVALS = [
    Rival("random features", "torch", "random_features", 45),
    Rival("MLP", "scikit-learn", "sklearn_mlp", 75),
    Rival("AOgmaNeo", "pyaogmaneo", "aogmaneo", 110, test_images=5000),
    Rival("convolutional Tsetlin machine", "pyTsetlinMachineParallel", "tsetlin", 150, 2000),
]


def areanet_lines(bench: Bench, seed: int) -> list[Figures]:
    """As a peer prints them. Each test point is a run of its own, cut short there."""
    targets, lines = list(TARGETS), []
    for frames in test_points():
        settings = {"seed": seed, "train.max_frames": frames}
        run = bench.run("mnist-race", settings)
        while targets and run["accuracy"] >= targets[0]:
            repeats = [run, *(bench.run("mnist-race", settings) for _ in range(2))]
            seconds = median(repeats, "train_seconds")
            lines.append({"target": targets.pop(0), "train_seconds": seconds})
        if not targets or run["train_frames"] < frames:
            break
    return [*lines, {"train_seconds": run["train_seconds"]}]


def seconds_to(lines: list[Figures], target: float | None) -> list[float]:
    """For each seed that got there. `None` stands for the end of its training."""
    return [line["train_seconds"] for line in lines if line.get("target") == target]


def cell(lines: list[Figures], target: float, ours: list[Figures] | None = None) -> str:
    times, ends = seconds_to(lines, target), seconds_to(lines, None)
    if not times:
        return f"not in {figure(min(ends))} s"
    seconds = statistics.mean(times)
    text = f"{figure(seconds)} s"
    if ours and len(our_times := seconds_to(ours, target)) == len(seconds_to(ours, None)):
        text += f", {figure(seconds / statistics.mean(our_times))}×"
    return text if len(times) == len(ends) else f"{text} ({len(times)} of {len(ends)} seeds)"


def main(bench: Bench) -> None:
    heading("Learner", "Seeds", *(f"To {100 * target:g}%" for target in TARGETS))
    ours = [line for seed in range(bench.seeds) for line in areanet_lines(bench, seed)]
    row("areanet, `mnist-race`", bench.seeds, *(cell(ours, target) for target in TARGETS))
    for rival in RIVALS:
        if not bench.wanted([rival.name]):
            continue
        peer, seeds = Peer(bench, rival.package), 1 if rival.test_images else bench.seeds
        name = f"{rival.name}, {peer.name}"
        options = [f"--seeds={seeds}", f"--seconds={rival.seconds * bench.time_factor}"]
        if rival.test_images:
            name += f", on {rival.test_images:,} test images"
            options.append(f"--test-images={rival.test_images}")
        lines = peer.run(rival.program, "mnist", *options)
        row(name, seeds, *(cell(lines, target, ours) for target in TARGETS))
