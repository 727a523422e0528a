"""A neural network that learns from a stream, one frame at a time, with no backpropagation."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._classifier import AreaNetClassifier
    from ._items import load_data
    from ._network import Drives, Neighbour, Network, Picture
    from ._regressor import AreaNetRegressor
    from ._transformer import AreaNetTransformer

__all__ = [
    "AreaNetClassifier",
    "AreaNetRegressor",
    "AreaNetTransformer",
    "Drives",
    "Neighbour",
    "Network",
    "Picture",
    "__version__",
    "load_data",
]

_MODULES = {
    "AreaNetClassifier": "._classifier",
    "AreaNetRegressor": "._regressor",
    "AreaNetTransformer": "._transformer",
    "Drives": "._network",
    "Neighbour": "._network",
    "Network": "._network",
    "Picture": "._network",
    "load_data": "._items",
}


# The `areanet` command starts here too, and must not wait for scikit-learn to be imported.
def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'areanet' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
