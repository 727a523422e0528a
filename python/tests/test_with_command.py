"""Python and the command line are one program."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import command, figures
from sklearn.datasets import load_iris

import areanet
from areanet import AreaNetClassifier


@pytest.mark.parametrize("config", ["sample", "backprop-mnist"])
def test_a_config_and_a_seed_give_one_model(sample, config):
    np.savez("data.npz", X=sample[0], y=sample[1])
    summary = figures("run", config, "--train", "data.npz", "--test", "data.npz", "--seed", "3")
    model = AreaNetClassifier(config, random_state=3).fit(*sample)
    assert model.digest_ == summary["model_digest"]
    assert model.score(*sample) == pytest.approx(summary["accuracy"])


def test_both_choose_one_network_for_pictures(sample):
    np.savez("data.npz", X=sample[0], y=sample[1])
    summary = figures("run", "--train", "data.npz", "--test", "data.npz")
    assert AreaNetClassifier().fit(*sample).digest_ == summary["model_digest"]


def test_both_choose_one_network_for_a_table_with_text():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X["size"] = np.where(X["petal length (cm)"] > 4, "large", "small")
    y = np.array(["kind 10", "kind 9", "Kind 11"])[y]
    X.assign(label=y).to_csv("iris.csv", index=False)
    summary = figures("run", "--train", "iris.csv", "--test", "iris.csv", "--out", "run")
    model = AreaNetClassifier().fit(X, y)
    assert model.digest_ == summary["model_digest"]
    assert (AreaNetClassifier.load("run").predict(X) == model.predict(X)).all()


def test_model_files_go_both_ways(sample, fitted):
    X = sample[0]
    fitted.save("model.safetensors")
    np.save("pictures.npy", X)
    printed = pd.read_csv(io.StringIO(command("predict", "model.safetensors", "pictures.npy")))
    loaded = AreaNetClassifier.load(Path("model.safetensors"))
    assert list(printed["label"]) == list(fitted.predict(X)) == list(loaded.predict(X))
    assert np.allclose(printed["confidence"], loaded.predict_proba(X).max(axis=1), atol=1e-3)


def test_errors_have_the_same_words(sample):
    with pytest.raises(ValueError) as caught:
        AreaNetClassifier(settings={"layers.0.area_sise": 8}).fit(*sample)
    assert command("run", "--set", "layers.0.area_sise=8", status=2) == f"error: {caught.value}\n"

    Path("broken.safetensors").write_bytes(b"not a model")
    with pytest.raises(ValueError) as caught:
        AreaNetClassifier.load("broken.safetensors")
    assert command("eval", "broken.safetensors", "sample", status=2) == f"error: {caught.value}\n"


def test_the_package_has_the_command_and_starts_it_without_scikit_learn():
    python = [sys.executable, "-X", "importtime", "-m", "areanet"]
    done = subprocess.run([*python, "schema"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == figures("schema")
    assert "sklearn" not in done.stderr
    assert subprocess.run([*python, "run", "no-such"], capture_output=True).returncode == 2
    assert command("--version") == f"areanet {areanet.__version__}\n"
