"""Runs what the README, the pages under docs/ and the examples tell a reader to run.

A page's `sh`, `console` and `python` blocks run in order, in a new folder that holds what
`readers_folder` makes. Left out are:

- a block whose fence says `no-run`, as in "```sh no-run";
- a command that installs or needs the checkout, which `SETUP` lists;
- what follows in a block once a data set would have to be downloaded. The page then shows as
  skipped, after its other blocks have run.
"""

import os
import re
import shutil
import subprocess
import sys

import nbclient
import nbformat
import pytest
from conftest import BUILT, ROOT, command
from PIL import Image
from sklearn.datasets import load_breast_cancer

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(sh|console|python) *\n(.*?)^```", re.MULTILINE | re.DOTALL)
SETUP = re.compile(r"(\w+=\S+ )*(apt-get|cargo|git|pip|sbatch|sudo|scripts/|\.venv/|source )")
NEEDS_DOWNLOAD = "AREANET_OFFLINE"


def commands(language, block):
    lines = block.replace("\\\n", " ").splitlines()
    if language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return "\n".join(line for line in lines if not SETUP.match(line))


@pytest.fixture(autouse=True)
def as_a_new_user(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILT}{os.pathsep}{os.environ['PATH']}")
    for variable in "AREANET_DATA", "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(variable, str(tmp_path))


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory, sample):
    """A first run, and the pictures and the table that stand for a reader's own."""
    folder = tmp_path_factory.mktemp("reader")
    command("run", "--out", folder / "runs/sample")
    for number, (picture, label) in enumerate(zip(sample[0][:100], sample[1], strict=False)):
        path = folder / "pets" / ("cat" if label % 2 else "dog") / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path)
    load_breast_cancer(as_frame=True).frame.to_csv(folder / "patients.csv", index=False)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(page, readers_folder):
    shutil.copytree(readers_folder, ".", dirs_exist_ok=True)
    names, cut_short = {}, 0
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            try:
                exec(compile(block, page.name, "exec"), names)
            except (ValueError, RuntimeError) as error:
                if NEEDS_DOWNLOAD not in str(error):
                    raise
                cut_short += 1
        else:
            script = ["bash", "-euc", commands(language, block)]
            done = subprocess.run(script, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            assert done.returncode == 0 or NEEDS_DOWNLOAD in done.stderr, block + done.stderr
            cut_short += done.returncode != 0
    if cut_short:
        pytest.skip(f"{cut_short} of its blocks need a download; the others ran")


def test_the_config_reference_is_current():
    script = [sys.executable, ROOT / "scripts/config-reference", "--check"]
    done = subprocess.run([*script, "--areanet", BUILT / "areanet"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_notebook_runs_and_draws():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert kinds.count("image/png") == 4


@pytest.mark.parametrize("example", ["train", "stream", "new_rule", "new_activation", "new_head"])
def test_a_rust_example_learns(example):
    printed = subprocess.check_output([BUILT / "examples" / example], text=True)
    assert float(re.findall(r"accuracy: ([\d.]+)", printed)[-1]) > 0.85
    digests = re.findall(r"model (\w+)", printed)
    assert len(set(digests)) == len(digests)


def test_the_stubs_describe_the_compiled_module():
    stubtest = [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file", "pyproject.toml"]
    done = subprocess.run([*stubtest, "areanet._native"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
