"""Writes a benchmark's table between its two marker comments in a page of the manual."""

import os
import platform
import re
import subprocess
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from bench_binary import ROOT

PAGE = ROOT / "docs" / "performance.md"
Row = Sequence[str]


def figure(value: float) -> str:
    """Three significant digits, or all of a larger whole number."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def machine(binary: str, threads: int) -> str:
    """The program's version and the CPU."""
    version = subprocess.check_output([binary, "--version"], text=True).strip()
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    cpu = name[1] if name else platform.machine()
    return f"{version} on {threads} threads; {cpu}, {os.cpu_count()} cores, {platform.system()}."


class Table:
    """Rows go by their first cell. With `keep`, those measured earlier under one caption stay."""

    def __init__(self, page: Path, name: str, caption: str, headings: Row, keep: bool) -> None:
        self.page, self.headings = page, headings
        self.markers = f"<!-- {name}: start -->", f"<!-- {name}: end -->"
        self.caption = textwrap.fill(caption, 100, break_on_hyphens=False)
        old = self.parts()[1]
        lines = [line for line in old.splitlines() if line.startswith("| ")][2:]
        rows = [line[2:-2].split(" | ") for line in lines if keep and self.caption in old]
        self.rows: dict[str, Row] = {row[0]: row for row in rows}

    def parts(self) -> list[str]:
        parts = re.split("|".join(self.markers), self.page.read_text(encoding="utf-8"))
        if len(parts) != 3:
            raise SystemExit(f"{self.page} must hold {' and '.join(self.markers)} once each")
        return parts

    def put(self, *cells: str, order: Callable[[Row], float] = lambda _: 0) -> None:
        """Prints a row and writes the page at once, so that a stopped benchmark loses nothing."""
        row = [cell.replace("|", r"\|").replace("<", "&lt;") for cell in cells]
        self.rows[row[0]] = row + [""] * (len(self.headings) - len(row))
        print(" | ".join(cells), flush=True)
        rows = [self.headings, ["---"] * len(self.headings), *sorted(self.rows.values(), key=order)]
        table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        (before, _, after), (start, end) = self.parts(), self.markers
        text = f"{before}{start}\n\n{self.caption}\n\n{table}\n{end}{after}"
        self.page.write_text(text, encoding="utf-8")
