"""Arrays, sparse matrices and data frames, as the engine takes them."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array

from . import _native
from ._labels import Labels, class_names, labels_named

Numbers: TypeAlias = NDArray[np.uint8] | NDArray[np.float32]
#: For each column of text, the words that its numbers index.
Words: TypeAlias = list[list[str] | None]

#: A float64 holds every whole number below this exactly.
_EXACT_BELOW = 2**53


class Items(NamedTuple):
    values: Numbers | NDArray[np.float64] | NDArray[np.int64]
    headings: list[str]
    words: Words
    #: An index into `classes` for each item, or nothing.
    labels: NDArray[np.uint32]
    classes: list[str]
    weights: NDArray[np.float32] | None = None

    def labelled(self, y: Labels, labels: Labels) -> "Items":
        """These items with the labels `y`, whose classes come in the order of `labels`."""
        order = np.argsort(labels)
        indices = order[np.searchsorted(labels, y, sorter=order)]
        return self._replace(labels=indices.astype(np.uint32), classes=class_names(labels))

    def weighted(self, sample_weight: ArrayLike | None) -> "Items":
        """These labelled items with their weights. One of weight zero is left out altogether."""
        if sample_weight is None:
            return self
        weights, count = np.asarray(sample_weight, np.float64), len(self.values)
        if weights.shape not in ((), (count,)):
            raise ValueError(f"sample_weight has shape {weights.shape}; expected ({count},)")
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must be finite and not negative")
        if not weights.any():
            raise ValueError("every sample_weight is zero, which leaves nothing to learn")
        if (weights == weights.flat[0]).all() or len(self.labels) != count:
            # The engine names a wrong number of labels.
            return self
        kept = slice(None) if weights.all() else weights > 0
        shares = (weights[kept] / weights[kept].mean()).astype(np.float32)
        return self._replace(values=self.values[kept], labels=self.labels[kept], weights=shares)


def to_items(X: ArrayLike, for_fitted: bool = False) -> Items:
    """Unlabelled items. A C-contiguous array is not copied if the engine takes its type.

    A fitted model knows which columns hold numbers, so its text is passed on as it is.
    """
    columns = list(getattr(X, "columns", []))
    headings = columns if all(isinstance(name, str) for name in columns) else []
    words: Words = []
    if columns and hasattr(X, "iloc"):
        X, words = _frame_cells(X)
    values = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, allow_nd=True)
    if issparse(values):
        # Counts fit in a float32, which halves the dense array.
        stored = values.data
        is_narrow = (np.abs(stored) < 2**24).all() and (stored.astype(np.float32) == stored).all()
        values = (values.astype(np.float32) if is_narrow else values).toarray()
    kind = values.dtype.kind
    if values.ndim == 2 and (kind == "M" or (kind == "u" and values.max() >= 2**63)):
        values, words = _spelled_cells(values)
    elif values.ndim == 2 and kind in "OU" and any(isinstance(it, str) for it in values.flat):
        values, words = _mixed_cells(values.astype(object), for_fitted)
    # What is too large for a float32 turns infinite, and the engine then names its place.
    with np.errstate(over="ignore"):
        values = np.require(values, _engine_type(values), ["C", "A"])
    return Items(values, headings, words, np.empty(0, np.uint32), [])


def _engine_type(values: NDArray[Any]) -> type[np.generic]:
    """The type that the engine takes `values` in. A table loses no digit by it."""
    if values.dtype == np.uint8:
        return np.uint8
    if values.ndim > 2 or np.can_cast(values.dtype, np.float32):
        return np.float32
    return np.int64 if values.dtype.kind in "iu" else np.float64


def _spelled_cells(table: NDArray[Any]) -> tuple[NDArray[Any], Words]:
    """An array's columns as words, and the index of each cell's word."""
    columns = [np.unique(column, return_inverse=True) for column in table.T]
    indices = np.column_stack([indices for _, indices in columns])
    return indices.astype(np.float64), [found.astype(str).tolist() for found, _ in columns]


def _mixed_cells(table: NDArray[Any], keeps_text: bool) -> tuple[NDArray[Any], Words]:
    """The numbers of an array of objects, where a column with text indexes words."""
    values = np.empty(table.shape, np.float64)
    words: Words = [None] * table.shape[1]
    for place, column in enumerate(table.T):
        if not (keeps_text and any(isinstance(cell, str) for cell in column)):
            with suppress(TypeError, ValueError):
                values[:, place] = column.astype(np.float64)
                continue
        # The engine takes `nan`, `NaT` and `<NA>` for empty cells.
        spelled = ["" if cell is None else str(cell) for cell in column]
        found, values[:, place] = np.unique(spelled, return_inverse=True)
        words[place] = found.tolist()
    return values, words


def _frame_cells(table: Any) -> tuple[NDArray[Any], Words]:
    """A pandas data frame's numbers, where text, categories, dates and long codes index words."""
    first, *others = set(table.dtypes)
    if not others and isinstance(first, np.dtype) and first.kind in "biuf":
        return table.to_numpy(), []
    values = np.empty(table.shape, np.float64)
    words: Words = [None] * table.shape[1]
    for place, (name, column) in enumerate(table.items()):
        column = column.convert_dtypes() if column.dtype == object else column
        column = column.dt.total_seconds() if column.dtype.kind == "m" else column
        kind = column.dtype.kind
        if kind == "c":
            raise TypeError(f"column {name!r} holds {column.dtype}; expected real numbers or text")
        if kind in "biuf":
            values[:, place] = column.to_numpy(np.float64, na_value=np.nan)
            if kind == "f" or not (np.abs(values[:, place]) >= _EXACT_BELOW).any():
                continue
        codes, found = column.factorize()
        values[:, place] = np.where(codes < 0, np.nan, codes)
        words[place] = [str(word) for word in found]
    return values, words


def load_data(name: str, part: Literal["train", "test"] = "train") -> tuple[Numbers, Labels]:
    """The pictures and labels of a named data set, which is downloaded on first use.

    `sample` is built in, and `areanet data list` shows the others. Grey pictures come as
    `(n, height, width)`, and colour as `(n, height, width, 3)`.
    """
    if part not in ("train", "test"):
        raise ValueError(f"part is {part!r}; expected 'train' or 'test'")
    pictures, labels, classes = _native.load_data(name, part == "test")
    return pictures[..., 0] if pictures.shape[3] == 1 else pictures, labels_named(classes)[labels]
