import datetime
import pickle
import random

import numpy as np
import pytest
from conftest import figures
from river import checks, datasets, evaluate, metrics

from areanet import AreaNetClassifier
from areanet.river import Classifier


def test_it_passes_rivers_checks():
    checks.check_estimator(Classifier())


def test_it_learns_a_stream_from_its_first_row():
    accuracy = evaluate.progressive_val_score(
        datasets.ImageSegments(), Classifier(), metrics.Accuracy()
    )
    assert accuracy.get() > 0.92


def rows(count):
    dice = random.Random(0)
    for number in range(count):
        size, colour = dice.gauss(1e6, 1), dice.choice(["red", "green", "blue"])
        when = datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=number)
        features = {"size": size, "colour": colour, "when": when, 3: None, "id": 2**70 + number}
        yield features, (colour == "red") ^ (size > 1e6)


def test_features_of_any_kind_and_labels_of_any_type():
    model, right = Classifier(), []
    assert model.predict_one({}) is None
    for x, y in rows(1000):
        right.append(model.predict_one(x) is y)
        model.learn_one(x, y)
    assert np.mean(right[500:]) > 0.9
    with pytest.raises(ValueError, match="expected a label"):
        model.learn_one({"size": 1}, float("nan"))


def test_a_copy_goes_on_as_the_original_does(tmp_path):
    model, stream = Classifier(), [(x, "odd" if y else "even") for x, y in rows(300)]
    for x, y in stream[:150]:
        model.learn_one(x, y)
    model.save(tmp_path / "model")
    copies = pickle.loads(pickle.dumps(model)), Classifier.load(tmp_path / "model")
    for x, y in stream[150:]:
        assert all(it.predict_proba_one(x) == model.predict_proba_one(x) for it in copies)
        for it in (model, *copies):
            it.learn_one(x, y)


def test_the_command_and_both_estimators_are_one_learner(tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = (X[:, 0] * X[:, 1] > 0).astype(int) ^ int(X[0, 0] * X[0, 1] > 0)
    lines = [",".join(map(repr, [*row, label])) for row, label in zip(X.tolist(), y.tolist())]
    (tmp_path / "rows.csv").write_text("\n".join(["a,b,c,label", *lines]))
    words = ["stream", "--new", tmp_path / "rows.csv", "--summary", "--out", tmp_path / "command"]
    assert figures(*words)["accuracy"] > 0.75

    by_rows, one_by_one = AreaNetClassifier(), Classifier()
    for row, label in zip(X, y):
        by_rows.partial_fit([row], [label])
        one_by_one.learn_one(dict(zip("abc", row)), label)
    one_by_one.save(tmp_path / "river")
    digests = [AreaNetClassifier.load(tmp_path / name).digest_ for name in ("command", "river")]
    assert digests == 2 * [by_rows.digest_]
