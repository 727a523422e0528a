import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from conftest import SMALL
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

import areanet
from areanet import AreaNetClassifier

#: As for scikit-learn's own online learners.
ORDER_MATTERS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "the order of the rows changes the model"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks([AreaNetClassifier()], expected_failed_checks=lambda _: ORDER_MATTERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_defaults_learn_digits_alone_and_in_worker_processes():
    X, y = load_digits(return_X_y=True)
    folds = cross_validate(
        AreaNetClassifier(), X, y, cv=3, scoring=["accuracy", "balanced_accuracy"]
    )
    scores, balanced = folds["test_accuracy"], folds["test_balanced_accuracy"]
    print(f"accuracy {scores.mean():.4f}, balanced {balanced.mean():.4f}")
    assert scores.mean() >= 0.93
    assert list(cross_val_score(AreaNetClassifier(), X, y, cv=3, n_jobs=2)) == list(scores)


def calibration_error(probabilities, labels, bins=15):
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    gaps = np.bincount(np.ceil(confidence * bins).astype(int), weights=confidence - is_right)
    return np.abs(gaps).sum() / len(labels)


@pytest.mark.parametrize("name", ["sample", "mnist"])
def test_probabilities_are_calibrated(name):
    try:
        train, (X, y) = areanet.load_data(name), areanet.load_data(name, "test")
    except (ValueError, RuntimeError) as error:
        assert "AREANET_OFFLINE" in str(error)
        pytest.skip(f"needs `areanet data fetch {name}`")
    probabilities = AreaNetClassifier().fit(*train).predict_proba(X)
    error = calibration_error(probabilities, y)
    predicted = probabilities.argmax(axis=1)
    accuracy, balanced = np.mean(predicted == y), balanced_accuracy_score(y, predicted)
    print(f"accuracy {accuracy:.4f}, balanced {balanced:.4f}, calibration error {error:.4f}")
    assert error < 0.03


def test_each_parameter_reaches_the_config(sample):
    model = AreaNetClassifier(
        areas=(2, 3),
        area_size=np.int64(8),
        kernel=9,
        moves=2,
        threshold=0.5,
        expectation=0.25,
        label_rule="winner",
        order="layered",
        passes=2,
        pruning=0.125,
        settings={"layers.0.hold": 0.75},
        random_state=7,
    ).fit(*sample)
    config = model.config_
    layer = config["layers"][0]
    assert model.network_.layers["layer0"] == (2, 3, 8)
    assert (layer["field"]["kernel"], layer["field"]["moves"]) == (9, 2)
    assert (layer["threshold"], layer["expectation"], layer["hold"]) == (0.5, 0.25, 0.75)
    assert (config["label"]["rule"], config["schedule"]["order"]) == ("winner", "layered")
    assert (config["pruning"]["enabled"], config["pruning"]["threshold"]) == (True, 0.125)
    assert (config["seed"], model.history_["frame"][-1]) == (7, 2000)


def test_a_grid_search_prefers_areas_that_have_a_choice(sample):
    search = GridSearchCV(AreaNetClassifier(SMALL), {"area_size": [2, 16]}, cv=2).fit(*sample)
    assert search.best_params_ == {"area_size": 16}


@pytest.mark.parametrize("area_size", [16, 64])
def test_a_table_gets_a_layer_for_any_area_size(area_size):
    model = AreaNetClassifier(area_size=area_size).fit(*load_iris(return_X_y=True))
    assert model.network_.layers["layer0"][2] == area_size


def test_the_seed_changes_the_model_and_threads_do_not(sample, fitted):
    assert AreaNetClassifier(SMALL, n_jobs=1).fit(*sample).digest_ == fitted.digest_
    assert AreaNetClassifier(SMALL, random_state=1).fit(*sample).digest_ != fitted.digest_


def test_every_form_of_the_same_pictures_gives_the_same_model(sample, fitted):
    X, y = sample
    forms = [X.reshape(-1, 784), X[..., None], X.astype(int), X / 255, np.asfortranarray(X)]
    for form in forms:
        assert clone(fitted).fit(form, y).digest_ == fitted.digest_
        assert (fitted.predict(form) == fitted.predict(X)).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_contiguous_arrays_are_not_copied(sample, dtype):
    X, y = sample
    X = X if dtype == np.uint8 else (X / 255).astype(dtype)
    X.flags.writeable = False
    tracemalloc.start()
    AreaNetClassifier(SMALL).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


def test_a_pickle_goes_on_as_the_original_does(sample, fitted):
    copy = pickle.loads(pickle.dumps(fitted))
    assert (copy.predict_proba(sample[0]) == fitted.predict_proba(sample[0])).all()
    assert copy.partial_fit(*sample).digest_ == fitted.partial_fit(*sample).digest_


def test_partial_fit_does_not_depend_on_the_batches(sample):
    X, y = sample
    whole = AreaNetClassifier(SMALL).partial_fit(X, y)
    parts = AreaNetClassifier(SMALL)
    for batch in np.array_split(np.arange(len(y)), 7):
        parts.partial_fit(X[batch], y[batch], classes=range(10))
    assert parts.digest_ == whole.digest_


def test_classes_that_come_late_take_their_sorted_place(sample):
    X, y = sample
    names = np.array(list("jihgfedcba"))[y]
    model = AreaNetClassifier(SMALL).partial_fit(X[y < 5], names[y < 5]).partial_fit(X, names)
    assert "".join(model.classes_) == "abcdefghij"
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    assert model.score(X, names) > 0.8


def test_a_refused_batch_changes_nothing(sample, fitted):
    before = fitted.digest_
    with pytest.raises(ValueError, match="20×28×1 values, but the model takes pictures of 28×28"):
        fitted.partial_fit(sample[0][:2, :20], [11, 12])
    assert (fitted.digest_, list(fitted.classes_)) == (before, list(range(10)))


def test_the_baseline_is_shown_in_a_notebook_but_has_no_areas(sample):
    model = AreaNetClassifier({"backprop": {"hidden": [4]}}).fit(*sample)
    assert "AreaNetClassifier" in model._repr_html_()
    with pytest.raises(ValueError, match="baseline"):
        model.transform(sample[0])


def test_a_clip_gets_one_answer(sample, fitted):
    X = sample[0][:6]
    assert (fitted.predict(X.reshape(3, 2, 28, 28, 1)) == fitted.predict(X[1::2])).all()


def test_transform_gives_the_activations_of_a_step(sample, fitted):
    features = fitted.transform(sample[0][:300])
    fitted.network_.step(sample[0][299])
    assert features.shape == (300, 256)
    assert (features[299] == fitted.network_.activations("layer0").ravel()).all()


def test_a_data_frame_may_have_text_gaps_and_any_order_of_columns():
    X, y = load_iris(return_X_y=True, as_frame=True)
    noise = np.random.default_rng(0).random(150)
    table = pd.DataFrame(
        {
            "noise": pd.array(np.where(noise < 0.2, None, noise), dtype="Float64"),
            "colour": np.array(["red", "green", "blue"])[y],
            "wide": X["sepal width (cm)"] > 3,
        }
    )
    model = AreaNetClassifier().fit(table, y)
    assert list(model.feature_names_in_) == ["noise", "colour", "wide"]
    assert model.score(table[::-1][["wide", "colour", "noise"]], y[::-1]) > 0.95
    with pytest.raises(ValueError, match='lacks the model\'s columns "colour"'):
        model.predict(table.drop(columns="colour"))


RNG = np.random.default_rng(0)
KINDS = RNG.integers(0, 6, 900)
OFFSETS = RNG.integers(0, 60_000, 900)
MINUTES = np.datetime64("2024-01-01T00:00") + RNG.integers(0, 525_600, 900)
IS_NIGHT = MINUTES.astype(int) // 60 % 24 < 8
#: Columns that tell the label only by digits that a float32 lacks, or that are no numbers.
TELLING = {
    "float64": (1.7e12 + OFFSETS, OFFSETS > 30_000),
    "int64": (1_700_000_000_000 + OFFSETS, OFFSETS > 30_000),
    "int32": ((2_000_000_000 + KINDS).astype(np.int32), KINDS > 2),
    "code": (2**62 + KINDS, KINDS % 2),
    "unsigned code": (KINDS.astype(np.uint64) + np.uint64(2**63), KINDS % 2),
    "date": (MINUTES, IS_NIGHT),
}
TELLING_IN_FRAMES = TELLING | {
    "nullable code": (pd.array(2**62 + KINDS, "Int64"), KINDS % 2),
    "category": (pd.Categorical(4006381330 + KINDS), KINDS % 2),
    "zoned date": (pd.to_datetime(MINUTES).tz_localize("UTC"), IS_NIGHT),
    "duration": (pd.to_timedelta(OFFSETS, "ms"), OFFSETS > 30_000),
}


@pytest.mark.parametrize("kind", TELLING)
def test_an_array_keeps_its_digits(kind):
    column, y = TELLING[kind]
    X = column[:, None]
    assert AreaNetClassifier().fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.93


@pytest.mark.parametrize("kind", TELLING_IN_FRAMES)
def test_a_data_frame_keeps_its_digits(kind):
    column, y = TELLING_IN_FRAMES[kind]
    X = pd.DataFrame({"noise": np.random.default_rng(1).normal(size=len(y)), "telling": column})
    assert AreaNetClassifier().fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.93


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_table_gives_the_model_of_the_dense_one(container):
    X, y = load_iris(return_X_y=True)
    X = np.where(X > 2, X, 0)
    dense, model = AreaNetClassifier().fit(X, y), AreaNetClassifier().fit(container(X), y)
    assert model.digest_ == dense.digest_
    assert (model.predict_proba(container(X)) == dense.predict_proba(X)).all()


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(3) + 20240101,
        np.arange(3) + 2**62,
        np.arange(3, dtype=np.uint64) + np.uint64(2**63),
        pd.array(np.arange(3) + 2**62, "Int64"),
    ],
)
def test_large_labels_come_back_whole_from_a_file(labels):
    X, y = load_iris(return_X_y=True)
    AreaNetClassifier().fit(X, labels[y]).save("model")
    loaded = AreaNetClassifier.load("model")
    assert loaded.classes_.tolist() == labels.tolist()
    assert loaded.score(X, labels[y]) > 0.9


def test_every_spelling_of_a_label_is_one_class():
    X, y = load_iris(return_X_y=True)
    spellings = [y, y.astype(float), y.astype(str), y.astype(float).astype(str)]
    for first in spellings:
        model = AreaNetClassifier().fit(X, first)
        assert model.network_.classes == ["0", "1", "2"]
        for later in spellings:
            assert model.score(X, later) == model.score(X, first)
            model.partial_fit(X[::50], later[::50])
        assert (model.classes_ == np.unique(first)).all()


def test_labels_that_differ_in_one_fit_stay_apart():
    X, y = load_iris(return_X_y=True)
    labels = np.array(["1.1", "1.10", "NA"])[y]
    model = AreaNetClassifier().fit(X, labels)
    assert list(model.classes_) == ["1.1", "1.10", "NA"]
    assert model.evaluate(X, labels)["accuracy"] == model.score(X, labels) > 0.9


def test_weights_find_a_rare_class_and_evaluate_shows_it():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.03
    X = rng.normal(size=(6000, 4)) + y[:, None]
    train, test = (X[:3000], y[:3000]), (X[3000:], y[3000:])
    plain = AreaNetClassifier().fit(*train).evaluate(*test)
    assert plain["baseline_accuracy"] == pytest.approx(1 - test[1].mean())
    for model in [
        AreaNetClassifier(class_weight="balanced").fit(*train),
        AreaNetClassifier(class_weight={True: 30}).fit(*train),
        AreaNetClassifier().fit(*train, sample_weight=np.where(train[1], 30, 1)),
    ]:
        balanced = balanced_accuracy_score(test[1], model.predict(test[0]))
        assert model.evaluate(*test)["balanced_accuracy"] == pytest.approx(balanced)
        assert balanced > max(0.72, plain["balanced_accuracy"] + 0.05)


def test_a_weight_of_zero_leaves_a_row_out_and_equal_weights_change_nothing():
    X, y = load_iris(return_X_y=True)
    weights = np.arange(150) % 3
    spoiled = np.where(weights[:, None] > 0, X, 1e6)
    kept = [it[weights > 0] for it in (X, y, weights)]
    digests = [AreaNetClassifier().fit(*data).digest_ for data in [(spoiled, y, weights), kept]]
    assert digests[0] == digests[1]
    plain = AreaNetClassifier().fit(X, y)
    assert AreaNetClassifier().fit(X, y, np.full(150, 2)).digest_ == plain.digest_


@pytest.mark.parametrize(
    ("parameters", "error", "words"),
    [
        ({"area_size": 0}, ValueError, "area_size"),
        ({"area_size": object()}, TypeError, "a config holds"),
        ({"threshold": np.nan}, ValueError, "only finite numbers"),
        ({"config": "no-such"}, ValueError, "no built-in config"),
        ({"settings": ["seed=1"]}, TypeError, "expected a dict"),
        ({"n_jobs": 0}, ValueError, "n_jobs is 0"),
        ({"random_state": -1}, ValueError, "seed"),
    ],
)
def test_bad_parameters_are_named(sample, parameters, error, words):
    with pytest.raises(error, match=words):
        AreaNetClassifier(**parameters).fit(*sample)


def test_bad_data_is_named(sample):
    X, y = sample
    with pytest.raises(ValueError, match="1000 items but 999 labels"):
        AreaNetClassifier().fit(X, y[1:])
    with pytest.raises(ValueError, match=r"item 1, value 0 .* is inf"):
        AreaNetClassifier().fit([[1.0], [1e300]], [0, 1])
    with pytest.raises(ValueError, match="y holds None"):
        AreaNetClassifier().fit(X[:2], ["a", None])
    with pytest.raises(ValueError, match="two columns are named"):
        AreaNetClassifier().fit(pd.DataFrame([[1, 2], [3, 4]], columns=["a", "A"]), [0, 1])
    with pytest.raises(TypeError, match="column 'z' holds complex"):
        AreaNetClassifier().fit(pd.DataFrame({"x": [1, 2], "z": [1j, 2j]}), [0, 1])
    for weights in [1, -1], [1, np.nan], [1, 2, 3], [0, 0]:
        with pytest.raises(ValueError, match="sample_weight"):
            AreaNetClassifier().fit(X[:2], [0, 1], sample_weight=weights)


def test_a_first_batch_too_small_to_scale_a_config_by_is_warned_of():
    X, y = load_iris(return_X_y=True)
    with pytest.warns(UserWarning, match="first batch"):
        AreaNetClassifier(area_size=16).partial_fit(X[:1], y[:1], classes=[0, 1, 2])


@pytest.mark.filterwarnings("error")
def test_partial_fit_starts_from_one_row_and_keeps_classes_that_came_in_turn():
    X, y = load_iris(return_X_y=True)
    model = AreaNetClassifier()
    for row, label in zip(X[::2], y[::2]):
        model.partial_fit([row], [label])
    assert model.n_features_in_ == 4 and model.score(X[1::2], y[1::2]) > 0.9


def test_partial_fit_keeps_digits_that_came_in_turn():
    (X, y), test = areanet.load_data("sample"), areanet.load_data("sample", "test")
    model = AreaNetClassifier()
    for digit in range(10):
        model.partial_fit(X[y == digit].reshape(-1, 784), y[y == digit])
    assert model.score(test[0].reshape(-1, 784), test[1]) > 0.9


def test_a_layer_that_stays_silent_gives_a_warning(sample):
    model = areanet.AreaNetClassifier(SMALL, settings={"layers.0.learn_frames": 0})
    with pytest.warns(ConvergenceWarning, match="vanished.*layers.0.learn_frames"):
        model.fit(*sample)


def test_class_weights_act_on_single_rows_of_a_stream():
    rng = np.random.default_rng(0)
    y = (rng.random(3000) < 0.1).astype(int)
    X = rng.normal(size=(3000, 2)) + y[:, None]
    recalls = []
    for weights in None, {1: 9}:
        model = AreaNetClassifier(class_weight=weights)
        for row, label in zip(X[:2000], y[:2000]):
            model.partial_fit([row], [label])
        recalls.append(model.predict(X[2000:][y[2000:] == 1]).mean())
    assert recalls[1] > recalls[0] + 0.2


def test_a_key_that_cannot_act_is_warned_of_outside_fit(sample):
    config = SMALL | {"pruning": {"threshold": 0.4}}
    with pytest.warns(UserWarning, match="pruning.threshold"):
        AreaNetClassifier(config).partial_fit(*sample)
    with pytest.warns(UserWarning, match="pruning.threshold"):
        areanet.Network(config, (28, 28), 10)


def test_an_array_of_objects_may_hold_text():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 200)
    X = np.array([[["u", "v"][it], random.normal()] for it in y], object)
    X[0, 0], X[1, 1] = None, None
    model = AreaNetClassifier().fit(X, y)
    assert model.score(X[2:], y[2:]) == 1
    assert model.predict([["v", 0.5], ["u", 0.5]]).tolist() == [1, 0]
