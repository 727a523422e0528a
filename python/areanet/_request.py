"""A config, its settings and a number of threads, as the engine takes them."""

import json
import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from . import _native

Config: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None
Request: TypeAlias = tuple[str, str]


def to_request(config: Config, settings: Mapping[str, Any]) -> Request:
    """Both as JSON. They are checked where a command line's are."""
    pairs = [{"path": path, "value": value} for path, value in settings.items()]
    return _to_json(config), _to_json(pairs)


def count_threads(n_jobs: int | None) -> int:
    """The threads that `n_jobs` stands for, and no more than there are cores."""
    cores = _native.available_threads()
    if n_jobs is None:
        # joblib sets this in its workers, so that together they do not overload the machine.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        n_jobs = int(limit) or cores if limit.isdecimal() else cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs is {n_jobs!r}; expected None, or a whole number other than 0")
    return max(1, min(cores, n_jobs if n_jobs > 0 else cores + 1 + n_jobs))


def _to_json(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False, default=_plain)
    except ValueError as error:
        raise ValueError(f"a config holds only finite numbers, but was given {value}") from error


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a config holds numbers, text, lists and dicts, but not {value!r}")
