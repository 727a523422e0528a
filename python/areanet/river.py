"""The river estimators. They need the package `river`."""

from collections.abc import Hashable
from os import PathLike
from typing import Any, Self

from river import base

from . import _native
from ._labels import class_name, labels_named

__all__ = ["AnomalyDetector", "Classifier", "Regressor"]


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

    def predict_one(self, x: dict[Any, Any], **_: Any) -> Any:
        if self._model is None or not (shares := self._model.row_probabilities(x)):
            return None
        return self._labels[shares.index(max(shares))]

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


class Regressor(base.Regressor):
    """The learner of `areanet stream --new --value`, for a table's rows or a series.

    Features may be numbers, text, dates or None, need no scaling, and may come and go. Where the
    targets are a series, it finds their periods and lags itself.

    Examples
    --------
    >>> from areanet.river import Regressor
    >>> model = Regressor()
    >>> for step in range(300):
    ...     model.learn_one({}, step % 7)
    >>> round(model.predict_one({}), 1), model.periods[0]
    (6.0, 7)
    """

    def __init__(self) -> None:
        self._model = _native.Regressor.for_stream(0)

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        self._model.learn_row(x, y)

    def predict_one(self, x: dict[Any, Any]) -> float:
        """The likeliest value, which is 0 until one has been learned."""
        estimate = self._model.estimate_row(x)
        return estimate[0] if estimate else 0.0

    def predict_interval_one(self, x: dict[Any, Any]) -> tuple[float, float]:
        """An interval that holds nine in ten true values. Its ends are NaN for the first rows."""
        _, low, high = self._model.estimate_row(x) or 3 * [float("nan")]
        return low, high

    @property
    def periods(self) -> list[int]:
        """The periods that it has found, in rows, the strongest first."""
        return self._model.series()[1]

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, with which `areanet stream` can go on."""
        self._model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The model in a model file or a run's folder."""
        regressor = cls()
        regressor._model = _native.Regressor.load(path)
        if ahead := regressor._model.series()[0]:
            raise ValueError(f"the model answers {ahead} rows ahead; give it to `areanet stream`")
        return regressor


class AnomalyDetector(base.AnomalyDetector):
    """The watcher of `areanet stream --new` on rows with no label.

    A score is that command's `surprise`, from 0 to 1, at 0.5 of which it raises an alarm. Each
    column is watched as a series, so the order of the rows matters.

    Examples
    --------
    >>> from areanet.river import AnomalyDetector
    >>> model = AnomalyDetector()
    >>> for step in range(300):
    ...     model.learn_one({"load": step % 7})
    >>> model.score_one({"load": 6}) < 0.1, model.score_one({"load": 12}) > 0.9
    (True, True)
    """

    def __init__(self) -> None:
        self._model = _native.Model.for_table()

    def learn_one(self, x: dict[Any, Any]) -> None:
        self._model.watch_row(x)

    def score_one(self, x: dict[Any, Any]) -> float:
        return self._model.row_surprise(x)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, with which `areanet stream` can go on."""
        self._model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The model in a file that a stream saved."""
        detector = cls()
        detector._model = _native.Model.load(path)
        return detector
