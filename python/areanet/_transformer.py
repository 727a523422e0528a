"""The scikit-learn estimator that needs no labels."""

import json
from collections.abc import Mapping
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimator import Estimator, by_item, fitted_items, note_inputs, request_of
from ._items import to_items
from ._request import Config, count_threads


class AreaNetTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Features and groups from data with no labels: the learner of `areanet run --unlabelled`.

    `X` is a table, pictures as `(n, height, width)` or `(n, height, width, channels)`, or clips as
    `(n, frames, height, width, channels)`. Clips teach it what stays the same as a thing moves.

    Parameters
    ----------
    config : dict, str or path, optional
        A config, a config file, or the name of a built-in config. By default one is chosen.
    settings : dict, optional
        Any changes, made last, as `--set` takes them: `{"layers.1.area_size": 512}`.
    random_state : int or RandomState, optional
        The seed. By default it is the config's, so that every fit repeats.
    n_jobs : int, optional
        Threads, which change no result. By default, `OMP_NUM_THREADS` or else all cores.

    Attributes
    ----------
    config_ : dict
        The whole config, with every choice and default written out.
    notes_ : list of str
        What was chosen for the data, what was left out, and any warning, in words.
    n_features_in_ : int
        How many values an item has.
    feature_names_in_ : ndarray
        The headings of the training table, if it had any.
    """

    def __init__(
        self,
        config: Config = None,
        *,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.config = config
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns from nothing. `y` is never read."""
        request = request_of(self.config, {}, self.settings, self.random_state)
        fitted, notes = _native.Model.fit(request, None, to_items(X), count_threads(self.n_jobs))
        self._model = fitted[0]
        self.config_: dict[str, Any] = json.loads(self._model.config())
        self.notes_ = note_inputs(self, self._model, notes)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """A row for each item, with the activations of each hidden layer in turn."""
        items = fitted_items(self, X)
        features = self._model.features(items, count_threads(self.n_jobs))
        return by_item(features, items, self._n_features_out)

    def groups(self, X: ArrayLike) -> NDArray[np.int64]:
        """Each item's group, from 0 for the largest in training, or -1 if it matches nothing."""
        items = fitted_items(self, X)
        groups, _ = self._model.groups(items, count_threads(self.n_jobs))
        return by_item(groups, items, 1)[:, 0]

    def worth_labelling(self, X: ArrayLike) -> NDArray[np.int64]:
        """The indices of the items most worth a label, the most useful first."""
        items = fitted_items(self, X)
        groups, frames = self._model.groups(items, count_threads(self.n_jobs))
        indices = frames // (len(groups) // len(items.values))
        return np.fromiter(dict.fromkeys(indices), np.int64)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, which `areanet run --from` or a config's `from` can give labels."""
        check_is_fitted(self)
        self._model.save(path)

    @property
    def _n_features_out(self) -> int:
        return self._model.feature_count()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
