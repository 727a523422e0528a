"""Training time to a target accuracy, against the quickest of several PyTorch CNNs (7 min)."""

from dataclasses import dataclass

from harness.bench import Bench, Figures
from harness.peer import Peer
from harness.table import figure, heading, mean, median, percent, row


@dataclass(frozen=True)
class Race:
    data: str
    target: float
    configs: list[str]
    #: Where the CNN's search starts. A poor hint costs time, as the search moves on either way.
    epochs: float
    #: For that search.
    seconds: float


RACES = [
    Race("mnist", 0.987, ["mnist", "mnist-race", "mnist-live"], 0.625, 70),
    Race("mnist", 0.991, ["mnist-race-99"], 1.5, 120),
    Race("fashion-mnist", 0.904, ["fashion-mnist-race"], 3, 150),
]
TIMES = "train_seconds", "test_seconds", "whole_seconds"


def each_seed(bench: Bench, config: str) -> list[Figures]:
    """One at a time, since they are timed."""
    return [bench.run(config, {"seed": seed}) for seed in range(bench.seeds)]


def put(race: Race, config: str, rounds: list[list[Figures]], cnn: Figures) -> None:
    runs = [same[0] | {key: median(same, key) for key in TIMES} for same in zip(*rounds)]
    train, test, whole = (mean(runs, key) for key in TIMES)
    short = ", **short of the target**" if mean(runs, "accuracy") < race.target else ""
    ours = f"`{config}` to {race.target:.1%}", f"{figure(train)} s", percent(runs) + short
    if not (trials := cnn.get("trials")):
        row(*ours, "none reached it in time")
        return
    seconds = mean(trials, "train_seconds")
    theirs = f"{cnn['recipe']}, {cnn['epochs']} epochs", f"{figure(seconds)} s", percent(trials)
    leads = seconds / train, seconds / whole, mean(trials, "test_seconds") / test
    row(*ours, *theirs, *(f"{figure(lead)}×" for lead in leads))


def main(bench: Bench) -> None:
    torch, notes = Peer(bench, "torch"), []
    print(f"\nThe CNN runs in {torch.name}, and both have `--threads {bench.threads}`.")
    leads = "Lead in training", "Lead of the whole command", "Lead in testing"
    heading("Race", "areanet", "Its accuracy", "Quickest CNN", "Takes", "Its accuracy", *leads)
    for race in RACES:
        if not (configs := bench.wanted(race.configs)):
            continue
        # areanet runs on both sides of the search, so a drifting machine favours neither.
        rounds = {config: [each_seed(bench, config)] for config in configs}
        options = [f"--seeds={bench.seeds}", f"--epochs={race.epochs}"]
        options.append(f"--seconds={race.seconds * bench.time_factor}")
        [cnn] = torch.run("torch_cnn", race.data, race.target, *options)
        for config in configs:
            put(race, config, rounds[config] + [each_seed(bench, config) for _ in range(2)], cnn)
        if cnn["unfinished"]:
            notes.append(f"To {race.target:.1%}, time ran out for: {'; '.join(cnn['unfinished'])}.")
    print("", *notes, sep="\n")
