"""The scikit-learn estimator of numbers."""

import json
from collections.abc import Mapping
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimator import Estimator, fitted_items, note_headings, request_of
from ._items import to_items
from ._request import count_threads


class AreaNetRegressor(RegressorMixin, Estimator):
    """Areas of prototypes under a least-squares head: the learner of `areanet run --value`.

    `X` is a table. It may be sparse, or a data frame with text, categories, dates and empty cells,
    and needs no scaling. A parameter that is None is chosen from the data.

    Parameters
    ----------
    areas : int, optional
        How many areas there are.
    area_size : int, optional
        How many prototypes each of them has.
    settings : dict, optional
        Any other changes, made last, as `--set` takes them: `{"layers.0.threshold": 0.2}`.
    random_state : int or RandomState, optional
        The seed. By default it is 0, so that every fit repeats.
    n_jobs : int, optional
        Threads, which change no result. By default, `OMP_NUM_THREADS` or else all cores.

    Attributes
    ----------
    config_ : dict
        The whole config, with every choice and default written out.
    digest_ : str
        A hash of the weights: a run's `model_digest`.
    n_features_in_ : int
        How many columns a row has.
    feature_names_in_ : ndarray
        The headings of the training table, if it had any.
    """

    def __init__(
        self,
        *,
        areas: int | None = None,
        area_size: int | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.areas = areas
        self.area_size = area_size
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learns from nothing. If it fails or is interrupted, the earlier model is kept."""
        if y is None:
            raise ValueError("AreaNetRegressor requires y to be passed, but the target y is None")
        items = to_items(X)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        own = {"layers.0.areas": self.areas, "layers.0.area_size": self.area_size}
        request = request_of(None, own, self.settings, self.random_state)
        values, threads = (
            np.ascontiguousarray(column_or_1d(y, warn=True)),
            count_threads(self.n_jobs),
        )
        self._adopt(_native.Regressor.fit(request, items, values, threads))
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """The likeliest value of each row."""
        return self._estimates(X)[:, 0]

    def predict_interval(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row, the ends of an interval that holds nine in ten true values."""
        return self._estimates(X)[:, 1:]

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, which the command line reads too."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The model in a model file or a run's folder."""
        regressor = cls()
        regressor._adopt(_native.Regressor.load(path))
        return regressor

    @property
    def digest_(self) -> str:
        check_is_fitted(self)
        return self._model.digest()

    def _adopt(self, model: _native.Regressor) -> None:
        self._model = model
        width, headings, config = model.inputs()
        note_headings(self, width, headings)
        self.config_: dict[str, Any] = json.loads(config)

    def _estimates(self, X: ArrayLike) -> NDArray[np.float64]:
        items = fitted_items(self, X)
        return self._model.predict(items).reshape(-1, 3)
