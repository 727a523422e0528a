"""Training time and peak memory on 1, 2 and 1,024 threads, which must give one model (2 min)."""

from harness.bench import Bench, Failed, Figures
from harness.table import figure, heading, median, row

REPEATS = 5
CONFIGS: dict[str, tuple[str, Figures]] = {
    "`mnist`": ("mnist", {}),
    "`mnist`, learning throughout": ("mnist", {"layers.0.learn_frames": None}),
    "`mnist-live`": ("mnist-live", {}),
    "`mnist-race`": ("mnist-race", {}),
}


def main(bench: Bench) -> None:
    heading("Config", "Threads", "Training, s", "Speed-up", "Peak MB")
    for config in bench.wanted(CONFIGS):
        rounds = [
            {it: bench.run(*CONFIGS[config], it) for it in (1, 2, 1024)} for _ in range(REPEATS)
        ]
        if len({run["model_digest"] for runs in rounds for run in runs.values()}) > 1:
            raise Failed(f"{config} gave different models on different numbers of threads")
        alone = median([it[1] for it in rounds], "train_seconds")
        for threads in rounds[0]:
            runs = [it[threads] for it in rounds]
            seconds, peak = median(runs, "train_seconds"), median(runs, "peak_megabytes")
            row(config, threads, figure(seconds), figure(alone / seconds), figure(peak))
