"""The scikit-learn estimator."""

import csv
import io
import json
import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimator import Estimator, by_item, fitted_items, note_inputs, request_of
from ._items import to_items
from ._labels import (
    Labels,
    checked_labels,
    class_name,
    class_names,
    in_file_order,
    in_terms_of,
    labels_named,
)
from ._network import Network, Picture
from ._request import Config, Request, count_threads

#: The place in a config that each parameter sets.
_PATHS = {
    "areas": "layers.0.areas",
    "area_size": "layers.0.area_size",
    "kernel": "layers.0.field.kernel",
    "moves": "layers.0.field.moves",
    "threshold": "layers.0.threshold",
    "expectation": "layers.0.expectation",
    "label_rule": "label.rule",
    "order": "schedule.order",
    "passes": "train.passes",
    "pruning": "pruning.threshold",
}
#: A table with fewer rows says too little about the scale of its columns.
_FEWEST_FIRST_ROWS = 10


class AreaNetClassifier(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, Estimator
):
    """A network of competing areas that learns one item at a time, with no backpropagation.

    `X` is a table, `(n, features)`, or pictures, `(n, height, width)` or `(n, height, width,
    channels)`. Flattened square pictures are recognised. A table may be sparse, or a data frame
    with text, categories, dates and empty cells, and needs no scaling. A parameter that is None is
    left to the config.

    Parameters
    ----------
    config : dict, str or path, optional
        A config, a config file, or the name of a built-in config. By default one is chosen from
        the data, as `areanet run --train` does.
    areas : int or (int, int), optional
        How many areas the first hidden layer has.
    area_size : int, optional
        How many neurons compete in each of them.
    kernel, moves : int or (int, int), optional
        The side of its kernels, and how many places they try along each side.
    threshold : float, optional
        Where its activation cuts off, from an area's mean score (0) to its best (1).
    expectation : float, optional
        The weight of its drive from above.
    label_rule : {"margin", "winner"}, optional
        How the label learns.
    order : {"area", "neuron", "layered"}, optional
        What is updated at a time, and in what order.
    passes : int, optional
        How often `fit` shows the data.
    pruning : float, optional
        Turns pruning on, and cuts connections below this share of a neuron's strongest weight.
    class_weight : "balanced" or dict, optional
        How much each label's items count: 1 unless the dict says otherwise, or, if balanced, so
        that every class counts alike.
    settings : dict, optional
        Any other changes, made last, as `--set` takes them: `{"layers.0.hold": 0.8}`.
    random_state : int or RandomState, optional
        The seed. By default it is the config's, so that every fit repeats.
    n_jobs : int, optional
        Threads, which change no result. By default, `OMP_NUM_THREADS` or else all cores.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    config_ : dict
        The whole config, with every choice and default written out.
    notes_ : list of str
        What was chosen for the data, what was left out, and any warning, in words.
    history_ : dict of str to ndarray
        The columns of a run's `metrics.csv`, as the last `fit` measured them.
    digest_ : str
        A hash of the graph and the weights: a run's `model_digest`.
    network_ : Network
        The network itself, not a copy, to step and to look into.
    n_features_in_ : int
        How many values an item has.
    feature_names_in_ : ndarray
        The headings of the training table, if it had any.
    """

    def __init__(
        self,
        config: Config = None,
        *,
        areas: int | tuple[int, int] | None = None,
        area_size: int | None = None,
        kernel: int | tuple[int, int] | None = None,
        moves: int | tuple[int, int] | None = None,
        threshold: float | None = None,
        expectation: float | None = None,
        label_rule: str | None = None,
        order: str | None = None,
        passes: int | None = None,
        pruning: float | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.config = config
        self.areas = areas
        self.area_size = area_size
        self.kernel = kernel
        self.moves = moves
        self.threshold = threshold
        self.expectation = expectation
        self.label_rule = label_rule
        self.order = order
        self.passes = passes
        self.pruning = pruning
        self.class_weight = class_weight
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        unlabelled: ArrayLike | None = None,
    ) -> Self:
        """Learns from nothing. If it fails or is interrupted, the earlier model is kept.

        An item counts in proportion to its `sample_weight`, times its `class_weight`. `unlabelled`
        items or clips are learned first, and then one label for each class can be enough.
        """
        items, y = to_items(X), checked_labels(y)
        labels = in_file_order(np.unique(y))
        items = items.labelled(y, labels).weighted(sample_weight)
        more = None if unlabelled is None else to_items(unlabelled)
        fitted, notes = _native.Model.fit(self._request(labels), items, more, self._threads())
        model, metrics, health_warning = fitted
        self._adopt(model, labels, notes)
        if health_warning:
            warnings.warn(health_warning, ConvergenceWarning, stacklevel=2)
        header, *rows = csv.reader(io.StringIO(metrics.decode()))
        self.history_ = {
            name: np.array([float(row[column] or "nan") for row in rows])
            for column, name in enumerate(header)
        }
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learns each item once, in order. New classes may come at any time.

        With no config and no parameter of the network, the first call starts the learner of
        `areanet stream --new`, for which one row is enough. Otherwise it fixes the scale of the
        data, so give it a typical batch. `classes` only makes room for classes still to come.
        """
        is_new = not self.__sklearn_is_fitted__()
        items, y = to_items(X) if is_new else fitted_items(self, X), checked_labels(y)
        given = [y] if classes is None else [y, checked_labels(classes)]
        if is_new:
            labels = in_file_order(unique_labels(*given))
            first = items.labelled(y, labels).weighted(sample_weight)
            request = self._request(labels)
            if model := _native.Model.for_stream(request, first, self._threads()):
                # Only its rows tell it the columns.
                model.learn_part(first, self._threads())
                self._adopt(model, labels, [])
                return self
            model, notes = _native.Model.begin(request, first, self._threads())
            self._adopt(model, labels, notes + model.warnings())
            if items.values.ndim == 2 and len(y) < _FEWEST_FIRST_ROWS and not self.config_["from"]:
                warnings.warn(
                    f"the first batch fixes the scale of the data, and its size is only {len(y)}; "
                    "begin with a larger, shuffled one",
                    stacklevel=2,
                )
        given = [in_terms_of(self._labels, labels) for labels in given]
        found = unique_labels(self._labels, *given)
        labels = np.concatenate([self._labels, in_file_order(np.setdiff1d(found, self._labels))])
        items = items.labelled(given[0], labels).weighted(sample_weight)
        try:
            self._model.learn_part(items, self._threads())
        finally:
            self._keep_labels(labels)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """The likeliest label of each item."""
        items = fitted_items(self, X)
        indices = by_item(self._model.predict(items, self._threads()), items, 1)
        return self._labels.take(indices[:, 0])

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        """A row for each item, with a calibrated probability for each of `classes_`."""
        items = fitted_items(self, X)
        rows = by_item(self._model.probabilities(items, self._threads()), items, len(self._labels))
        return rows[:, np.argsort(self._labels)]

    def surprise(self, X: ArrayLike) -> NDArray[np.float32]:
        """How unlike the training data each item is, from 0 to 1. Above 0.5 it is unknown.

        It is NaN where the model cannot tell, as one of version 0.1.0 cannot.
        """
        items = fitted_items(self, X)
        return by_item(self._model.surprises(items, self._threads()), items, 1)[:, 0]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy. Where classes are uneven, `evaluate` tells more."""
        check_is_fitted(self)
        labels = in_terms_of(self._labels, checked_labels(y))
        return float(super().score(X, labels, sample_weight))

    def evaluate(self, X: ArrayLike, y: ArrayLike) -> dict[str, Any]:
        """The figures of `areanet eval --json`, such as the balanced and the baseline accuracy."""
        items, y = fitted_items(self, X), in_terms_of(self._labels, checked_labels(y))
        items = items.labelled(y, in_file_order(np.unique(y)))
        return dict(json.loads(self._model.evaluate(items, self._threads())))

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """A row for each item, with the activations of each hidden layer in turn."""
        items = fitted_items(self, X)
        return by_item(self._model.features(items, self._threads()), items, self._n_features_out)

    def draw_kernels(self) -> Picture:
        """A sheet of the kernels that look at the input. A notebook shows it, or `save` it."""
        return self.network_.draw_kernels()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, which the command line reads too."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str], n_jobs: int | None = None) -> Self:
        """The model in a model file or a run's folder. Its labels are whole numbers or text."""
        model = _native.Model.load(path)
        # A clone is to learn from nothing, even if this model went on from another.
        classifier = cls(json.loads(model.config()) | {"from": None}, n_jobs=n_jobs)
        classifier._adopt(model, labels_named(model.classes()), [])
        return classifier

    @property
    def network_(self) -> Network:
        check_is_fitted(self)
        if self.config_["backprop"] is not None:
            raise AttributeError("the model is the backpropagation baseline, and has no `network_`")
        return Network._of(self._model)

    @property
    def digest_(self) -> str:
        check_is_fitted(self)
        return self._model.digest()

    @property
    def _n_features_out(self) -> int:
        return self.network_._model.feature_count()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _threads(self) -> int:
        return count_threads(self.n_jobs)

    def _request(self, labels: Labels) -> Request:
        parameters = {path: getattr(self, name) for name, path in _PATHS.items()}
        parameters["pruning.enabled"] = None if self.pruning is None else True
        parameters["data.class_weight"] = _by_class_name(self.class_weight, labels)
        return request_of(self.config, parameters, self.settings, self.random_state)

    def _adopt(self, model: _native.Model, labels: Labels, notes: list[str]) -> None:
        self._model = model
        self._keep_labels(labels)
        self.config_: dict[str, Any] = json.loads(model.config())
        self.notes_ = note_inputs(self, model, notes)

    def _keep_labels(self, labels: Labels) -> None:
        """Notes the label of each of the model's classes, which need not be in sorted order."""
        names, places = self._model.classes(), dict(enumerate(class_names(labels)))
        is_own = all(places.get(place) == name for place, name in enumerate(names))
        # A config's `from` or its phases may have brought other classes.
        self._labels = labels[: len(names)] if is_own else labels_named(names)
        self.classes_ = np.sort(self._labels)


def _by_class_name(class_weight: object, labels: Labels) -> object:
    """`class_weight` as a config holds it."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    names = dict(zip(labels.tolist(), class_names(labels)))
    return {names.get(label, class_name(label)): weight for label, weight in class_weight.items()}
