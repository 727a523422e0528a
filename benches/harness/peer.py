"""Finds or installs the package of a rival in benches/peers, and runs its program."""

import json
import os
import subprocess
import sys
import venv

from harness.bench import ROOT, Bench, Failed, Figures, measure

ENVIRONMENT = ROOT / "target" / "peers"
#: These two change their interfaces between releases.
PINS = {"pyaogmaneo": "==2.14.4", "pyTsetlinMachineParallel": "==0.2.1"}
#: These would hold OpenBLAS to the kernels of an older CPU.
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
        # A peer that comes as source gets all of this CPU's instructions, as areanet does.
        flags = [f"{name}=-O3 -march=native" for name in ("CFLAGS", "CXXFLAGS")]
        wanted = "numpy", package + PINS.get(package, "")
        measure("env", *flags, python, "-m", "pip", "install", "--no-cache-dir", *wanted)
    return str(python)


class Peer:
    """A package, in the first --python that has it, or else in the peers' own environment."""

    def __init__(self, bench: Bench, package: str) -> None:
        found = (python for python in bench.python if version(python, package))
        self.python = next(found, "") or install(package)
        self.name = f"{package} {version(self.python, package)}"
        self.bench = bench

    def run(self, program: str, data: str, *arguments: object, threads: int = 0) -> list[Figures]:
        """The JSON lines that it prints. Its first argument is the name of the data set."""
        measure(self.bench.binary, "data", "fetch", data)
        return self.run_on(program, data, *arguments, threads=threads)

    def run_on(self, program: str, *arguments: object, threads: int = 0) -> list[Figures]:
        """The same for a program that needs no named data set."""
        environment = {key: it for key, it in os.environ.items() if key not in HANDICAPS}
        environment["OMP_NUM_THREADS"] = str(threads or self.bench.threads)
        environment["PYTHONPATH"] = str(ROOT / "benches")
        command = [self.python, "-m", f"peers.{program}", *map(str, arguments)]
        done = subprocess.run(command, stdout=subprocess.PIPE, env=environment)
        if done.returncode:
            raise Failed(f"peers/{program}.py ended with {done.returncode}")
        return [json.loads(line) for line in done.stdout.splitlines()]
