import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL
from PIL import Image

from areanet import AreaNetClassifier, Network


def test_steps_learn_what_one_pass_in_order_does(sample):
    network = Network(SMALL, (28, 28), 10)
    right = [network.step(frame, label) == label for frame, label in zip(*sample, strict=True)]
    assert np.mean(right[500:]) > 0.7
    in_order = AreaNetClassifier(SMALL, settings={"train.shuffle": False})
    assert network.digest == in_order.fit(*sample).digest_


def test_a_step_learns_only_with_a_label_or_when_told(sample, fitted):
    network, frame, before = fitted.network_, sample[0][0], fitted.digest_
    assert network.step(frame) == network.step(frame / 255) == fitted.predict(frame[None])[0]
    network.step(frame, 3, learn=False)
    assert fitted.digest_ == before
    network.step(frame, learn=True)
    assert fitted.digest_ != before


def test_scores_activations_and_winners_agree(sample, fitted):
    network, frame = fitted.network_, sample[0][0]
    predicted = network.step(frame)
    scores, winners = network.scores("layer0"), network.winners("layer0")
    assert network.layers == {"input": (28, 28, 1), "layer0": (4, 4, 16), "label": (1, 1, 10)}
    assert (winners == np.where(scores.max(axis=1) > 0, scores.argmax(axis=1), -1)).all()
    mean, best = scores.mean(axis=1, keepdims=True), scores.max(axis=1, keepdims=True)
    graded = np.maximum(0, scores - mean - 0.3 * (best - mean))
    assert np.allclose(network.activations("layer0"), graded, atol=1 / 127)
    assert np.allclose(network.activations("input").reshape(28, 28), frame / 255, atol=1 / 127)
    assert network.scores("label").argmax() == predicted


def test_state_carries_over_unless_it_is_reset(sample):
    model = AreaNetClassifier(SMALL, settings={"layers.0.hold": 0.9}).fit(*sample)
    network, black = model.network_, np.zeros((28, 28))
    network.step(sample[0][0])
    before = network.scores("layer0")
    network.step(black, reset=False)
    assert before.any() and np.allclose(network.scores("layer0"), 0.9 * before)
    network.step(black)
    assert (network.winners("layer0") == -1).all()


def test_a_clamped_label_sways_the_layer_below_until_it_is_released(sample):
    network, frame = AreaNetClassifier(SMALL, expectation=0.3).fit(*sample).network_, sample[0][0]
    predicted = network.step(frame)
    free, other = network.scores("layer0"), (predicted + 1) % 10
    network.clamp("label", other)
    assert network.step(frame) == other
    assert (network.scores("layer0") != free).any()
    network.release("label")
    assert network.step(frame) == predicted
    assert (network.scores("layer0") == free).all()


def test_lists_matrices_and_kernels_hold_the_same_pruned_connections(sample):
    model = AreaNetClassifier(SMALL, pruning=0.3, passes=4).fit(*sample)
    network, neuron = model.network_, 5 * 16 + 3
    assert network.projections == ["input-layer0", "layer0-label"]
    matrix, kernels = network.matrix("input-layer0"), network.kernels()
    assert (matrix.shape, kernels.shape) == ((256, 784), (16, 16, 7, 7, 1))
    row, kernel = matrix[[neuron]], kernels[5, 3].ravel()
    sources = {it.neuron: it.weight for it in network.sources("layer0", neuron)}
    assert sources == dict(zip(row.indices, row.data, strict=True))
    assert list(row.data) == list(kernel[~np.isnan(kernel)])
    for pixel, weight in sources.items():
        assert ("layer0", neuron, weight) in network.destinations("input", pixel)
    live = sum(np.isfinite(network.kernels(name)).sum() for name in network.projections)
    assert live == model.history_["live_connections"][-1] < 256 * (49 + 10)


def test_a_table_is_stepped_through_its_encoding():
    X = np.random.default_rng(0).normal(size=(200, 3)) * [1, 100, 1e4]
    model = AreaNetClassifier().fit(X, X[:, 1] > 0)
    network = model.network_
    assert [network.step(frame) for frame in network.encode(X)] == list(model.predict(X))


def test_a_network_is_saved_and_pickled():
    frames = np.random.default_rng(0).integers(0, 256, (40, 12, 12, 3), np.uint8)
    network = Network({"layers": [{"areas": 4, "area_size": 4}]}, (12, 12, 3), ["cat", "dog"])
    for index, frame in enumerate(frames):
        network.step(frame, index % 2)
    network.save("net.safetensors")
    assert pickle.loads(pickle.dumps(network)).digest == network.digest
    assert Network.load("net.safetensors").digest == network.digest
    stepped = [network.classes[network.step(frame)] for frame in frames]
    assert list(AreaNetClassifier.load("net.safetensors").predict(frames)) == stepped


def test_kernels_are_drawn(fitted):
    fitted.draw_kernels().save("kernels.png")
    assert Image.open("kernels.png").convert("L").getextrema() == (0, 255)
    with pytest.raises(ValueError, match=r"must end in \.png"):
        fitted.draw_kernels().save("kernels.jpg")
    assert not Path("kernels.jpg").exists()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda it: it.step(np.zeros(10)), "has 10 values, but the network takes 28×28×1"),
        (lambda it: it.step(np.zeros((14, 56))), r"takes \(28, 28\)"),
        (lambda it: it.step(np.full(784, 255.0)), "outside 0..1"),
        (lambda it: it.step(np.full(784, np.nan)), "outside 0..1"),
        (lambda it: it.step(np.zeros(784), 10), "classes are 0 to 9"),
        (lambda it: it.step(np.zeros(784), -1), "label is -1"),
        (lambda it: it.step(np.zeros(784), "cat"), "expected an index in `classes`"),
        (lambda it: it.scores("hidden"), "the layers are input, layer0, label"),
        (lambda it: it.matrix("input"), "the projections are input-layer0, layer0-label"),
        (lambda it: it.sources("label", 10), "neurons 0 to 9"),
        (lambda it: it.destinations("label", -1), "no neuron -1"),
        (lambda it: it.clamp("label", 10), "neurons 0 to 9"),
        (lambda it: it.clamp("label", [1, 0]), "takes 10 activations"),
        (lambda _: Network({"layer": []}, (4,), 2), "the nearest is `layers`"),
        (lambda _: Network({}, (28, 28), 0), "0 classes"),
        (lambda _: Network({}, (28, 0), 2), "each at least 1"),
        (lambda _: Network({"backprop": {}}, (28, 28), 2), "baseline"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(Network(SMALL, (28, 28), 10))


def test_a_network_with_a_retina_steps_on_pictures(sample):
    network = Network(SMALL | {"retina": {}}, (28, 28), 10)
    for picture, label in zip(sample[0][:20], sample[1], strict=False):
        network.step(picture, int(label))
    assert network.layers["input"] == (28, 28, 2)
    on, off = network.activations("input").T
    assert on.any() and off.any() and not (on * off).any()


def test_a_sparse_field_is_read_like_any_other(sample):
    layer = {"areas": 4, "area_size": 8, "field": {"kind": "sparse", "sources": 50}}
    network = Network({"layers": [layer]}, (28, 28), 10)
    for frame, label in zip(sample[0][:50], sample[1], strict=False):
        network.step(frame, label)
    kernels, matrix = network.kernels(), network.matrix("input-layer0")
    assert kernels.shape == (4, 8, 1, 50, 1) and kernels.any()
    assert matrix.shape == (32, 784) and np.array_equal(matrix.data, kernels.ravel())
    assert len(network.sources("layer0", 5)) == 50
    assert len(network.destinations("input", 400)) == np.sum(matrix.indices == 400)
    network.set_kernels(2 * kernels)
    assert np.array_equal(pickle.loads(pickle.dumps(network)).kernels(), 2 * kernels)
    with pytest.raises(ValueError, match="sparse field"):
        network.cut(0.5, "input-layer0")
