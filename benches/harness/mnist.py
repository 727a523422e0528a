"""Reads the pictures that `areanet data fetch` has downloaded."""

import gzip
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def data_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("AREANET_DATA") or cache / "areanet")


def read_mnist(part: str, data: str = "mnist") -> tuple[Bytes, Bytes]:
    """The images, one in each row, and the labels of `train` or `t10k`, of MNIST or its like."""
    folder = data_folder() / data

    def read(name: str, header: int) -> Bytes:
        content = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28 * 28), read("labels-idx1", 8)
