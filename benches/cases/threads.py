"""Training time and peak memory on 1, 2 and 8 threads, which must give one model (30 s)."""

from harness.bench import Bench, Failed
from harness.table import figure, heading, median, row

REPEATS = 5


def main(bench: Bench) -> None:
    heading("Config", "Threads", "Training, s", "Speed-up", "Peak MB")
    for config in bench.wanted(["mnist", "mnist-race"]):
        rounds = [{it: bench.run(config, {}, it) for it in (1, 2, 8)} for _ in range(REPEATS)]
        if len({run["model_digest"] for runs in rounds for run in runs.values()}) > 1:
            raise Failed(f"{config} gave different models on different numbers of threads")
        alone = median([it[1] for it in rounds], "train_seconds")
        for threads in rounds[0]:
            runs = [it[threads] for it in rounds]
            seconds, peak = median(runs, "train_seconds"), median(runs, "peak_megabytes")
            row(f"`{config}`", threads, figure(seconds), figure(alone / seconds), figure(peak))
