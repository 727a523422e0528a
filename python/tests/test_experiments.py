import copy

import numpy as np
import pytest
from conftest import figures

from areanet import Network, load_data


def test_python_and_eval_make_the_same_experiment_and_the_file_stays(fitted):
    fitted.save("model.safetensors")
    digest, test = fitted.digest_, load_data("sample", "test")
    whole, network = fitted.score(*test), fitted.network_
    network.set({"layers.0.threshold": 0.5}, expectation=0.3, order="layered")
    network.silence("layer0", np.arange(5, 7))
    assert network.cut(0.5, "input-layer0") == 16 * 16 * 25
    options = "--set=threshold=0.5 --set=expectation=0.3 --set=order=layered --silence=layer0:5-6"
    scored = figures("eval", "model.safetensors", "sample", *options.split(), "--cut=input-layer0=.5")
    assert whole > fitted.score(*test) == scored["accuracy"]
    assert copy.deepcopy(fitted).score(*test) == scored["accuracy"]
    assert Network.load("model.safetensors").digest == digest


def test_weights_are_written_as_they_are_read(sample, fitted):
    network, before = fitted.network_, fitted.predict(sample[0])
    weights = network.kernels("layer0-label")
    network.set_kernels(weights[:, ::-1], "layer0-label")
    assert np.array_equal(fitted.predict(sample[0]), 9 - before)

    kernels = network.kernels()
    kernels[kernels < 0.1] = np.nan
    network.set_kernels(kernels)
    np.testing.assert_array_equal(network.kernels(), kernels)


def test_drives_add_up_to_the_scores(sample, fitted):
    network = fitted.network_
    network.step(sample[0][0])
    up, down = network.drives("layer0")
    assert down is None
    assert np.array_equal(up, network.scores("layer0"))
    network.set(expectation=0.5)
    network.clamp("label", 3)
    network.step(sample[0][0])
    up, down = network.drives("layer0")
    np.testing.assert_allclose((up + 0.5 * down)[up > 0], network.scores("layer0")[up > 0], 1e-5)


def test_a_refused_experiment_changes_nothing(fitted):
    network = fitted.network_
    before = network.digest, network.config
    for word, experiment in [
        ("new training", lambda: network.set({"layers.0.area_size": 3}, hold=0.5)),
        ("0 to 15", lambda: network.silence("layer0", [1, 16])),
        ("numbers", lambda: network.silence("layer0", np.ones(16, bool))),
        ("from 0 to 1", lambda: network.cut(50)),
        ("takes", lambda: network.set_kernels(np.zeros(3))),
        ("a weight of", lambda: network.set_kernels(network.kernels() - 1)),
    ]:
        with pytest.raises(ValueError, match=word):
            experiment()
    assert (network.digest, network.config) == before
