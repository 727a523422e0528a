import json
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import command, figures
from river import anomaly, checks, datasets
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import RidgeCV
from sklearn.utils.estimator_checks import check_estimator

from areanet import AreaNetRegressor
from areanet.river import AnomalyDetector, Regressor


def test_the_regressor_passes_scikit_learns_checks():
    check_estimator(AreaNetRegressor())


def test_the_river_regressor_passes_rivers_checks():
    checks.check_estimator(Regressor())


class Payments:
    """In place of the credit cards that river's checks would download. One in 50 is a fraud."""

    def take(self, count):
        rows = np.random.default_rng(0).normal(size=(min(count, 400), 5))
        rows[49::50] *= 4
        return [(dict(zip("abcde", row)), at % 50 == 49) for at, row in enumerate(rows.tolist())]


def test_the_detector_passes_rivers_checks(monkeypatch):
    monkeypatch.setattr(datasets, "CreditCard", Payments)
    checks.check_estimator(AnomalyDetector())


def test_the_detector_goes_on_learning_inside_rivers_filter():
    guarded, flagged = anomaly.ThresholdFilter(AnomalyDetector(), 0.5), []
    for row in range(1000):
        x = {"load": 5 if row == 700 else row % 7 / 7}
        if guarded.classify(guarded.score_one(x)):
            flagged.append(row)
        guarded.learn_one(x)
    assert flagged[0] == 700 and len(flagged) < 20


def test_it_matches_ridge_on_a_linear_table_and_beats_it_on_another():
    for (X, y), lead in (
        (load_diabetes(return_X_y=True), -0.02),
        (make_friedman1(900, random_state=0), 0.1),
    ):
        cut = 2 * len(y) // 3
        ours, ridge = (it.fit(X[:cut], y[:cut]) for it in (AreaNetRegressor(), RidgeCV()))
        assert ours.score(X[cut:], y[cut:]) > ridge.score(X[cut:], y[cut:]) + lead
        low, high = ours.predict_interval(X[cut:]).T
        assert 0.84 < np.mean((low <= y[cut:]) & (y[cut:] <= high)) < 0.96


def test_the_command_reads_a_regressor():
    table = pd.DataFrame({"size": np.arange(200) * 37 % 101 / 7, "town": 100 * ["Aston", "Brent"]})
    price = table["size"] ** 2 + 30 * (table["town"] == "Aston")
    regressor = AreaNetRegressor().fit(table, price)
    regressor.save("model")
    table.assign(price=price).to_csv("houses.csv", index=False)
    scored = figures("eval", "model", "houses.csv", "--value", "price")
    assert scored["r2"] == pytest.approx(regressor.score(table, price)) and scored["r2"] > 0.99
    assert AreaNetRegressor.load("model").digest_ == regressor.digest_


def test_rivers_estimators_answer_as_the_command_does():
    noise = np.random.default_rng(0).normal(0, 0.1, 400)
    loads = (np.arange(400) % 11 + noise + 30 * (np.arange(400) == 350)).tolist()
    pd.DataFrame({"load": loads}).to_csv("loads.csv", index=False)
    watched, forecast = (
        list(map(json.loads, command("stream", "--new", "loads.csv", *options).splitlines()))
        for options in ([], ["--value", "load"])
    )
    detector, regressor, scores = AnomalyDetector(), Regressor(), []
    for row, load in enumerate(loads):
        if row == 200:
            detector, regressor = pickle.loads(pickle.dumps((detector, regressor)))
        assert regressor.predict_one({}) == pytest.approx(forecast[row]["value"] or 0)
        scores.append(detector.score_one({"load": load}))
        detector.learn_one({"load": load})
        regressor.learn_one({}, load)
    assert scores[100:] == pytest.approx([line["surprise"] for line in watched[100:]], abs=0.05)
    assert np.argmax(scores[100:]) == 250 and regressor.periods[0] % 11 == 0


def test_a_classifier_is_surprised_by_what_it_has_not_met(fitted, sample):
    digits = sample[0][:100]
    assert np.mean(fitted.surprise(digits) > 0.5) < 0.1
    assert np.mean(fitted.surprise(np.roll(digits, 14, axis=2)) > 0.5) > 0.9
