"""Runs the command for a benchmark, and measures it from outside too."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bench_binary import ROOT

Figures = dict[str, Any]


class Failed(Exception):
    """A command failed. The message is the last line that it printed."""

    def __init__(self, printed: str) -> None:
        super().__init__((printed.strip() or "it printed nothing").splitlines()[-1])


def config_file(name: str) -> Path:
    return ROOT / "configs" / f"{name}.json"


def measure(*command: object) -> tuple[str, float, float]:
    """What a command prints, its seconds from start to exit, and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise Failed(errors.read())
        return (
            output.read(),
            seconds,
            usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        )


def run_in(
    folder: Path, binary: str, config: str, threads: int, settings: Mapping[str, object]
) -> Figures:
    """A run's summary, with `whole_seconds` and `peak_megabytes`."""
    changes = [f"--set={path}={json.dumps(value)}" for path, value in settings.items()]
    options = ["--json", f"--threads={threads}", f"--out={folder}", *changes]
    printed, seconds, megabytes = measure(binary, "run", config_file(config), *options)
    return {**json.loads(printed), "whole_seconds": seconds, "peak_megabytes": megabytes}


def run(binary: str, config: str, threads: int, settings: Mapping[str, object]) -> Figures:
    """The same, leaving no folder."""
    with tempfile.TemporaryDirectory() as folder:
        return run_in(Path(folder), binary, config, threads, settings)
