"""Markdown tables, printed a row at a time so that a stopped benchmark loses nothing."""

import json
import statistics
from collections.abc import Iterable

from harness.bench import Figures, Settings


def row(*cells: object) -> None:
    texts = (" ".join(str(cell).split()).replace("|", r"\|") for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def figure(value: float) -> str:
    """Three significant digits, or all of a larger whole number."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def mean(runs: Iterable[Figures], key: str) -> float:
    return statistics.mean(float(run[key]) for run in runs)


def median(runs: Iterable[Figures], key: str) -> float:
    return statistics.median(float(run[key]) for run in runs)


def percent(runs: Iterable[Figures], key: str = "accuracy") -> str:
    """The mean of one run for each seed, ± their sample standard deviation."""
    values = [100 * run[key] for run in runs]
    deviation = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.2f}{deviation}"


def as_options(settings: Settings) -> str:
    """The values that `--set` takes for them."""
    return " ".join(
        f"`{path}={it if isinstance(it, str) else json.dumps(it, separators=(',', ':'))}`"
        for path, it in settings.items()
    )
