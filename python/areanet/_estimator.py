"""What the scikit-learn estimators do alike."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._items import Items, to_items
from ._request import Config, Request, to_request

#: How a note starts that the user must not miss.
_WARNING = "warning: "


class Estimator(BaseEstimator):
    """Is fitted once it has a `_model`, and takes sparse tables and empty cells."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def request_of(
    config: Config, parameters: Mapping[str, Any], settings: object, random_state: object
) -> Request:
    """`config` with the `parameters` that are not None and the seed, and then `settings`."""
    if not isinstance(settings, Mapping | None):
        raise TypeError(f"settings is {settings!r}; expected a dict of paths and values")
    if not isinstance(random_state, Integral | None):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    own = {**parameters, "seed": random_state}
    given = {path: value for path, value in own.items() if value is not None}
    return to_request(config, given | dict(settings or {}))


def note_headings(estimator: BaseEstimator, width: int, headings: list[str]) -> None:
    """Sets `n_features_in_` and `feature_names_in_`."""
    estimator.n_features_in_ = width
    if headings:
        estimator.feature_names_in_ = np.array(headings, dtype=object)
    elif hasattr(estimator, "feature_names_in_"):
        del estimator.feature_names_in_


def note_inputs(estimator: BaseEstimator, model: _native.Model, notes: list[str]) -> list[str]:
    """The same from `model`. Gives all notes, and raises those that are warnings."""
    width, headings, encoding = model.inputs()
    note_headings(estimator, width, headings)
    notes = list(dict.fromkeys([encoding, *notes]))
    for note in notes:
        if note.startswith(_WARNING):
            warnings.warn(note.removeprefix(_WARNING), stacklevel=4)
    return notes


def fitted_items(estimator: BaseEstimator, X: ArrayLike) -> Items:
    """`X` as items for a fitted estimator."""
    check_is_fitted(estimator)
    items = to_items(X, for_fitted=True)
    _, *sides = items.values.shape
    by_name = items.headings and hasattr(estimator, "feature_names_in_")
    if not by_name and len(sides) == 1 and sides[0] != estimator.n_features_in_:
        raise ValueError(
            f"X has {sides[0]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    return items


def by_item(values: NDArray[Any], items: Items, width: int) -> NDArray[Any]:
    """A row for each item. Of a clip's frames, the last one's stands for all."""
    return values.reshape(len(items.values), -1, width)[:, -1]
