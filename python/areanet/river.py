"""The river estimator. It needs the package `river`."""

from collections.abc import Hashable
from os import PathLike
from typing import Any, Self

from river import base

from . import _native
from ._labels import class_name, labels_named

__all__ = ["Classifier"]


class Classifier(base.Classifier):
    """The learner of `areanet stream --new`: it starts from nothing and follows drift.

    Features may be numbers, text, dates or None, need no scaling, and may come and go. New classes
    may come at any time.

    Examples
    --------
    >>> from areanet.river import Classifier
    >>> model = Classifier()
    >>> for _ in range(10):
    ...     model.learn_one({"size": 7, "colour": "red"}, "apple")
    ...     model.learn_one({"size": 2, "colour": "blue"}, "plum")
    >>> model.predict_one({"size": 2.5, "colour": "blue"})
    'plum'
    """

    def __init__(self) -> None:
        self._model: _native.Model | None = None
        #: The label of each of the model's classes, and the name of each label.
        self._labels: list[Any] = []
        self._names: dict[Hashable, str] = {}

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        if y is None or y != y:
            raise ValueError(f"y is {y!r}; expected a label")
        name = self._names.get(y) or class_name(y)
        model = self._model or _native.Model.for_row(x)
        index = model.learn_row(x, name)
        self._model, self._names[y] = model, name
        if index == len(self._labels):
            self._labels.append(y)

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        if self._model is None:
            return {}
        return dict(zip(self._labels, self._model.row_probabilities(x)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, with which `areanet stream` can go on."""
        if self._model is None:
            raise ValueError("the model has learned nothing yet")
        self._model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The model in a model file or a run's folder. Its labels are whole numbers or text."""
        classifier = cls()
        classifier._model = _native.Model.load(path)
        classifier._labels = labels_named(classifier._model.classes()).tolist()
        return classifier

    @property
    def _multiclass(self) -> bool:
        return True
