"""Arrays, data frames and labels, as the engine takes them."""

import re
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from . import _native

Numbers: TypeAlias = NDArray[np.uint8] | NDArray[np.float32]
Labels: TypeAlias = NDArray[Any]


class Items(NamedTuple):
    values: Numbers
    headings: list[str]
    #: For each column of text, the words that its numbers index.
    words: list[list[str] | None]
    #: An index into `classes` for each item, or nothing.
    labels: NDArray[np.uint32]
    classes: list[str]


def to_items(X: ArrayLike) -> Items:
    """Unlabelled items. A C-contiguous array of uint8 or float32 is not copied."""
    columns = list(getattr(X, "columns", []))
    headings = columns if all(isinstance(name, str) for name in columns) else []
    words: list[list[str] | None] = []
    if columns and hasattr(X, "iloc"):
        X, words = _index_words(X)
    # What is too large for a float32 turns infinite, and the engine then names its place.
    with np.errstate(over="ignore"):
        values = check_array(
            X, dtype=[np.float32, np.uint8], order="C", ensure_all_finite=False, allow_nd=True
        )
    return Items(np.require(values, requirements="A"), headings, words, np.empty(0, np.uint32), [])


def _index_words(table: Any) -> tuple[Any, list[list[str] | None]]:
    """A pandas data frame with numbers in place of its text, and the words that they index."""
    if all(dtype.kind in "biufc" for dtype in table.dtypes):
        return table, []
    values = np.empty(table.shape, np.float32)
    words: list[list[str] | None] = [None] * table.shape[1]
    for place, (name, column) in enumerate(table.items()):
        if column.dtype.kind in "cmM":
            raise TypeError(f"column {name!r} holds {column.dtype}; expected real numbers or text")
        column = column.convert_dtypes() if column.dtype == object else column
        if column.dtype.kind in "biuf":
            values[:, place] = column.to_numpy(np.float32, na_value=np.nan)
        else:
            codes, found = column.factorize()
            values[:, place] = np.where(codes < 0, np.nan, codes)
            words[place] = [str(word) for word in found]
    return values, words


def class_names(labels: Labels) -> list[str]:
    """The labels as a model file spells them: `1.0` is `1`."""
    return [str(int(it) if isinstance(it, float) else it) for it in labels.tolist()]


def labels_named(names: list[str]) -> Labels:
    """Whole numbers if all of `names` spell one, and otherwise the names themselves."""
    are_numbers = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array([int(name) for name in names] if are_numbers else names)


def in_file_order(labels: Labels) -> Labels:
    """Sorted, distinct labels in the order that the command line gives them."""
    if labels.dtype.kind in "biuf":
        return labels
    return labels[np.argsort(_native.class_order(class_names(labels)))]


def load_data(name: str, part: Literal["train", "test"] = "train") -> tuple[Numbers, Labels]:
    """The pictures and labels of a named data set, which is downloaded on first use.

    `sample` is built in, and `areanet data list` shows the others. Grey pictures come as
    `(n, height, width)`, and colour as `(n, height, width, 3)`.
    """
    if part not in ("train", "test"):
        raise ValueError(f"part is {part!r}; expected 'train' or 'test'")
    pictures, labels, classes = _native.load_data(name, part == "test")
    return pictures[..., 0] if pictures.shape[3] == 1 else pictures, labels_named(classes)[labels]
