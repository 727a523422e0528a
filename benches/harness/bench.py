"""The options of a benchmark, and running areanet under them."""

import csv
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Figures = dict[str, Any]
Settings = Mapping[str, object]


class Failed(Exception):
    """A case cannot go on, or what it checks is not so."""


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_megabytes: float


def measure(*command: object, given: str = "") -> Finished:
    """Runs a command from start to exit, with `given` on its standard input."""
    with (
        tempfile.TemporaryFile("w+") as source,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        source.write(given)
        source.seek(0)
        start = time.perf_counter()
        words = list(map(str, command))
        child = subprocess.Popen(words, stdin=source, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise Failed(errors.read().strip() or f"{words[0]} ended with {child.returncode}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Finished(output.read(), seconds, usage.ru_maxrss * unit / 1e6)


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def resident_megabytes(pid: int) -> float:
    """0 once the process has ended. It needs Linux."""
    found = re.search(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) / 1e6 if found else 0


def build(*target: str) -> str:
    """Builds a program of this checkout for release, and gives its path."""
    command = ["cargo", "build", "--release", *target, "--message-format=json-render-diagnostics"]
    lines = subprocess.check_output(command, cwd=ROOT).splitlines()
    return str(next(path for line in lines if (path := json.loads(line).get("executable"))))


def built_in(config: str) -> Figures:
    """The keys that a built-in config's file gives."""
    return dict(json.loads((ROOT / "configs" / f"{config}.json").read_text(encoding="utf-8")))


def read_metrics(run: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((run / "metrics.csv").read_text(encoding="utf-8").splitlines()))


@dataclass(frozen=True)
class Bench:
    """`benches/run --help` explains the fields."""

    binary: str
    against: str | None
    only: list[str]
    set: list[str]
    threads: int
    seeds: int
    time_factor: float
    python: list[str]
    keel: Path | None
    streams: Path | None
    nab: Path | None
    coil: Path | None
    regression: Path | None

    def machine(self) -> str:
        info = Path("/proc/cpuinfo")
        name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
        cpu = f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores"
        return f"{measure(self.binary, '--version').output.strip()}; {cpu}, {platform.system()}."

    def wanted(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if any(word in name for word in self.only or [""])]

    def both_binaries(self) -> tuple[str, str]:
        if not self.against:
            raise Failed("give the areanet to compare with as --against PATH")
        return self.binary, self.against

    def set_options(self, settings: Settings) -> list[str]:
        changes = [f"{path}={json.dumps(value)}" for path, value in settings.items()]
        return [f"--set={change}" for change in changes + self.set]

    def run(
        self,
        config: str,
        settings: Settings,
        threads: int | None = None,
        binary: str | None = None,
        keep: Path | None = None,
    ) -> Figures:
        """A run's summary, with its `config`, `metrics`, `whole_seconds` and `peak_megabytes`."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = keep or Path(scratch)
            options = ["--json", f"--threads={threads or self.threads}", f"--out={folder}"]
            options += self.set_options(settings)
            done = measure(binary or self.binary, "run", config, *options)
            return {
                **json.loads(done.output),
                "config": json.loads((folder / "config.json").read_text(encoding="utf-8")),
                "metrics": read_metrics(folder),
                "whole_seconds": done.seconds,
                "peak_megabytes": done.peak_megabytes,
            }

    def each_seed(self, config: str, settings: Settings, keep: Path | None = None) -> list[Figures]:
        """For accuracy: the seeds run side by side, on one thread each. Seed N is in `keep/N`."""

        def run(seed: int) -> Figures:
            seeded = {**settings, "seed": seed, "record.checkpoint_seconds": 3600}
            return self.run(config, seeded, threads=1, keep=keep and keep / str(seed))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(run, range(self.seeds)))
