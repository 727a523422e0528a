"""Labels of any type, and the names that a model gives their classes."""

import re
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _native

Labels: TypeAlias = NDArray[Any]


def checked_labels(y: ArrayLike | None) -> Labels:
    """`y` as a flat array, if it is fit to be a classifier's target."""
    if y is None:
        raise ValueError("AreaNetClassifier requires y to be passed, but the target y is None")
    # scikit-learn would turn the nullable integers of pandas into floats.
    labels: Labels = column_or_1d(y.to_numpy() if hasattr(y, "to_numpy") else y, warn=True)
    assert_all_finite(labels, input_name="y")
    if labels.dtype == object and any(label is None for label in labels):
        raise ValueError("y holds None; `Network.step` learns items that have no label")
    check_classification_targets(labels)
    return labels


def class_name(label: object) -> str:
    """The name that a file's label of this spelling gets: `7`, `7.0` and `"7.0"` are all `7`."""
    return _native.class_name(str(label)) or str(label)


def class_names(labels: Labels) -> list[str]:
    """A name for each distinct label. Two that would share one keep their own spellings."""
    names = [class_name(label) for label in labels.tolist()]
    counts = Counter(names)
    return [name if counts[name] == 1 else str(it) for name, it in zip(names, labels.tolist())]


def labels_named(names: list[str]) -> Labels:
    """Whole numbers if all of `names` spell one of 64 bits, and otherwise the names themselves."""
    if all(re.fullmatch("0|-?[1-9][0-9]{0,19}", name) for name in names):
        numbers = [int(name) for name in names]
        for limits in np.iinfo(np.int64), np.iinfo(np.uint64):
            if all(limits.min <= number <= limits.max for number in numbers):
                return np.array(numbers, limits.dtype)
    return np.array(names)


def in_terms_of(known: Labels, labels: Labels) -> Labels:
    """`labels` in the type and the spelling of the `known` ones that name the same classes."""
    if _are_numbers(known) and _are_numbers(labels):
        return labels
    distinct, indices = np.unique(labels, return_inverse=True)
    names = class_names(distinct)
    if _are_numbers(known):
        return labels_named(names)[indices]
    own = dict(zip(class_names(known), known.tolist())) | {it: it for it in known.tolist()}
    new = names if _are_numbers(labels) else distinct.tolist()
    spelled = [own.get(label, own.get(name, label)) for name, label in zip(names, new)]
    return np.array(spelled, object if known.dtype == object else str)[indices]


def in_file_order(labels: Labels) -> Labels:
    """Sorted, distinct labels in the order that the command line gives them."""
    if _are_numbers(labels):
        return labels
    return labels[np.argsort(_native.class_order(class_names(labels)))]


def _are_numbers(labels: Labels) -> bool:
    return labels.dtype.kind in "biuf"
