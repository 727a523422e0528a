"""Finds or installs the packages of the peers in benches/peers, and starts their scripts."""

import json
import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Sequence

from bench_binary import ROOT
from bench_runs import Failed, Figures

ENVIRONMENT = ROOT / "target" / "peers"
# These two change their interfaces between releases.
PINS = {"pyaogmaneo": "==2.14.4", "pyTsetlinMachineParallel": "==0.2.1"}
# These would hold OpenBLAS to the kernels of an older CPU.
HANDICAPS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}


def version(python: str, package: str) -> str:
    """Empty if that Python lacks the package."""
    code = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))"
    done = subprocess.run([python, "-c", code, package], capture_output=True, text=True)
    return done.stdout.strip()


def install(package: str) -> str:
    """Gives the Python of the peers' own environment, with the package in it."""
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=True)
    if not version(str(python), package):
        print(f"installing {package} in {ENVIRONMENT}", file=sys.stderr)
        command = [str(python), "-m", "pip", "install", "--disable-pip-version-check"]
        command += ["--no-cache-dir", "numpy", package + PINS.get(package, "")]
        # A peer that comes as source gets all of this CPU's instructions, as areanet does.
        environment = os.environ | {"CFLAGS": "-O3 -march=native"}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise Failed(f"{package} could not be installed: {Failed(done.stderr)}")
    return str(python)


class Peer:
    """A package, in the first of `pythons` that has it, or else in the peers' own environment."""

    def __init__(self, package: str, pythons: Sequence[str], threads: int) -> None:
        self.python = next((it for it in pythons if version(it, package)), "") or install(package)
        self.name = f"{package} {version(self.python, package)}"
        self.environment = {key: it for key, it in os.environ.items() if key not in HANDICAPS}
        self.environment |= {"PYTHONPATH": str(ROOT / "scripts"), "OMP_NUM_THREADS": str(threads)}

    def run(
        self, script: str, *arguments: object, between: Callable[[], object] | None = None
    ) -> Figures:
        """The JSON of its last line. A script that pauses waits for `between` after each line."""
        command = [self.python, str(ROOT / "benches" / "peers" / script), *map(str, arguments)]
        pipe, line = subprocess.PIPE, ""
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, bufsize=1, env=self.environment
        ) as child:
            assert child.stdin and child.stdout
            for line in child.stdout:
                print(f"  {script}: {line}", end="", file=sys.stderr)
                if between and "seed" in (json.loads(line) or {}):
                    time.sleep(0.2)  # OpenMP's idle threads spin for up to this long
                    between()
                    child.stdin.write("\n")
        if child.returncode:
            raise Failed(f"{script} ended with status {child.returncode}")
        return json.loads(line) or {}
