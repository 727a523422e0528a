"""Builds the command for a script to run."""

import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def build(profile: str) -> str:
    """Builds the command and gives its path."""
    command = ["cargo", "build", "--quiet", "--profile", profile, "--bin", "areanet"]
    lines = subprocess.check_output([*command, "--message-format=json"], cwd=ROOT).splitlines()
    return str(next(path for line in lines if (path := json.loads(line).get("executable"))))
