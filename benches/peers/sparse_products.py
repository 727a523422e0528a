"""SciPy's or PyTorch's sparse products on the graph that `time_sparse` exported.

Each form gets its own layout and its input ready made, and is timed on the product alone.
"""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

NEURONS, SOURCES = 1_000_000, 100
#: A name, what makes its input from a frame, and the product.
Form = tuple[str, Callable[[Any], Any], Callable[[Any], Any]]


def scipy_forms(folder: Path, *rows: Any) -> Iterator[Form]:
    from scipy import sparse

    by_row = sparse.csr_array(rows, shape=(NEURONS, NEURONS))
    by_column = by_row.tocsc()
    np.savez(folder / "columns.npz", by_column.data, by_column.indices, by_column.indptr)
    yield "CSR × dense vector", lambda x: x, lambda x: by_row @ x
    yield "CSC × sparse vector", lambda x: sparse.csc_array(x[:, None]), lambda x: by_column @ x
    yield "CSC's active columns × their values", active, lambda x: by_column[:, x[0]] @ x[1]


def torch_forms(folder: Path, *rows: Any) -> Iterator[Form]:
    import torch

    def matrix(*parts: Any) -> Any:
        return torch.sparse_csr_tensor(*map(torch.from_numpy, parts[::-1]), (NEURONS, NEURONS))

    def row(frame: Any) -> Any:
        indices, values = map(torch.from_numpy, active(frame))
        starts = torch.tensor([0, len(values)], dtype=torch.int32)
        return torch.sparse_csr_tensor(starts, indices, values, (1, NEURONS))

    by_row, transposed = matrix(*rows), matrix(*np.load(folder / "columns.npz").values())
    yield "CSR × dense vector", torch.from_numpy, lambda x: by_row @ x
    yield "sparse vector × transposed CSR", row, lambda x: x @ transposed


def active(frame: Any) -> tuple[Any, Any]:
    indices = np.flatnonzero(frame).astype(np.int32)
    return indices, frame[indices]


def dense(product: Any) -> Any:
    for method in "to_dense", "toarray":
        product = getattr(product, method)() if hasattr(product, method) else product
    return np.asarray(product).ravel()


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    folder, forms = Path(sys.argv[1]), {"scipy": scipy_forms, "torch": torch_forms}[sys.argv[2]]
    weights = np.fromfile(folder / "weights", "<f4").reshape(NEURONS, SOURCES)
    weights /= np.sqrt(np.einsum("ij,ij->i", weights, weights))[:, None]
    starts = np.arange(0, weights.size + 1, SOURCES, dtype=np.int32)
    frames = np.fromfile(folder / "frames", np.uint8).reshape(-1, NEURONS) / np.float32(254)
    energy = frames[0] @ frames[0] * SOURCES / NEURONS
    ours = np.fromfile(folder / "first_drive", "<f4") * np.sqrt(energy + 0.1)
    sources = np.fromfile(folder / "sources", "<i4")
    for name, prepare, multiply in forms(folder, weights.ravel(), sources, starts):
        inputs, times = [prepare(frame) for frame in frames], []
        gap = float(np.abs(dense(multiply(inputs[0])) - ours).max() / ours.max())
        for given in inputs:
            start = time.perf_counter()
            multiply(given)
            times.append(1e3 * (time.perf_counter() - start))
            if sum(times) > 2000:
                break
        print(json.dumps({"form": name, "ms": statistics.median(times), "gap": gap}))


if __name__ == "__main__":
    main()
