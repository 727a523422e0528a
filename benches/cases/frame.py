"""One frame at a time on one thread, each predicted and then learned, against the CNN (40 s)."""

import json

from harness.bench import Bench, build, measure
from harness.peer import Peer
from harness.table import figure, heading, mean, percent, row


def main(bench: Bench) -> None:
    torch, example = Peer(bench, "torch"), build("--example=stream_speed")
    frames = round(6000 * bench.time_factor)
    ours, theirs = [], []
    for seed in range(bench.seeds):
        theirs += torch.run("torch_stream", "mnist", frames, seed, threads=1)
        ours.append(json.loads(measure(example, "mnist", seed).output))
    heading("Learner", "Frames", "Frames a second", "Accuracy")
    for name, count, runs in ("`mnist`", 60_000, ours), (f"CNN, {torch.name}", frames, theirs):
        row(name, f"{count:,}", figure(mean(runs, "frames_per_second")), percent(runs))
