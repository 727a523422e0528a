"""A network from close by: one frame at a time, with its state and its connections in view."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from . import _native
from ._items import Numbers, to_items
from ._labels import class_name
from ._request import Config, count_threads, to_request

_TYPES = frozenset({np.dtype(np.uint8), np.dtype(np.float32)})
_WHOLE = (int, np.integer)


class Neighbour(NamedTuple):
    """The neuron at the other end of a connection, and the connection's weight."""

    layer: str
    neuron: int
    weight: float


class Drives(NamedTuple):
    """What drove each neuron of a layer, as `(areas, area_size)`: from below and from above."""

    up: NDArray[np.float32]
    down: NDArray[np.float32] | None


@dataclass(frozen=True)
class Picture:
    """A picture that a notebook shows by itself."""

    png: bytes = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it to a file whose name ends in `.png`."""
        if Path(path).suffix.lower() != ".png":
            raise ValueError(f"{path}: the picture is a PNG, so its name must end in .png")
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png


class Network:
    """A network that is fed one frame at a time.

    Layers are named `input`, `layer0`, `layer1` and so on, and `label`. A projection is named after
    its ends, as in `input-layer0`. In a layer, neuron `k` of area `a` has the number
    `a * area_size + k`. A fitted `AreaNetClassifier` has its own as `network_`.

    Parameters
    ----------
    config : dict, str or path
        A config, a config file, or the name of a built-in config.
    shape : tuple of int
        A frame's `(width,)`, `(height, width)` or `(height, width, channels)`.
    classes : int or sequence of str
        How many classes there are, or their names.
    n_jobs : int, default=1
        Threads. One frame of a small network is too short to gain from more.
    """

    def __init__(
        self, config: Config, shape: Sequence[int], classes: int | Sequence[str], n_jobs: int = 1
    ) -> None:
        sides = tuple(shape)
        if not 1 <= len(sides) <= 3 or not all(0 < side < 2**32 for side in sides):
            raise ValueError(f"shape is {shape}; expected a frame's 1 to 3 sides, each at least 1")
        sides = (1, *sides, 1) if len(sides) == 1 else (*sides, 1)[:3]
        named = classes if isinstance(classes, Sequence | np.ndarray) else range(classes)
        names = [class_name(name) for name in named]
        if len(set(names)) < len(names):
            raise ValueError("two classes have the same name")
        request, threads = to_request(config, {}), count_threads(n_jobs)
        self.__setstate__(_native.Model.for_frames(request, sides, names, threads))
        for warning in self._model.warnings():
            warnings.warn(warning.removeprefix("warning: "), stacklevel=2)

    def __getstate__(self) -> _native.Model:
        return self._model

    def __setstate__(self, model: _native.Model) -> None:
        self._model, self._probe = model, model.probe()
        self._sides = tuple(side for side in self._probe.frame() if side > 1)

    @classmethod
    def _of(cls, model: _native.Model) -> Self:
        network = cls.__new__(cls)
        network.__setstate__(model)
        return network

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The network in a model file or a run's folder."""
        return cls._of(_native.Model.load(path))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, which the command line reads too. Clamps are not saved."""
        self._model.save(path)

    @property
    def layers(self) -> dict[str, tuple[int, int, int]]:
        """Each layer's rows of areas, columns of areas and area size, from the input upwards."""
        return dict(self._probe.layers())

    @property
    def projections(self) -> list[str]:
        """The names of the projections."""
        return self._probe.projections()

    @property
    def classes(self) -> list[str]:
        """The name of each of the label's neurons."""
        return self._model.classes()

    @property
    def config(self) -> dict[str, Any]:
        """The whole config, with every default written out."""
        return dict(json.loads(self._model.config()))

    @property
    def digest(self) -> str:
        """A hash of the graph and the weights: a run's `model_digest`."""
        return self._model.digest()

    def encode(self, X: ArrayLike) -> Numbers:
        """Items like those that the model was fitted to, as frames for `step`."""
        return self._model.encode(to_items(X))

    def step(
        self,
        frame: ArrayLike,
        label: int | None = None,
        *,
        learn: bool | None = None,
        reset: bool = True,
    ) -> int:
        """Settles one frame with the label free, and returns the predicted index in `classes`.

        Parameters
        ----------
        frame : array
            The input layer's values: uint8 in 0..255, or any other type in 0..1.
        label : int, optional
            The frame's index in `classes`. It is read only after the prediction.
        learn : bool, optional
            Whether the frame is then learned. By default it is if it has a label.
        reset : bool, default=True
            Whether the state is cleared first. Pass False for the later frames of a clip.
        """
        values = np.ascontiguousarray(frame)
        if values.dtype not in _TYPES:
            values = values.astype(np.float32, casting="same_kind")
        if values.ndim > 1 and values.squeeze().shape != self._sides:
            raise ValueError(f"the frame is {values.shape}, but the network takes {self._sides}")
        if label is not None and not (isinstance(label, _WHOLE) and 0 <= label < 2**32):
            raise ValueError(f"the label is {label!r}; expected an index in `classes`, or None")
        return self._probe.step(values, label, label is not None if learn is None else learn, reset)

    def scores(self, layer: str) -> NDArray[np.float32]:
        """The latest frame's free scores, as `(areas, area_size)`. The input has none."""
        return self._probe.scores(layer)

    def activations(self, layer: str) -> NDArray[np.float32]:
        """The latest frame's free activations, as `(areas, area_size)`."""
        return self._probe.activations(layer)

    def drives(self, layer: str) -> Drives:
        """The latest frame's drives. `down` is None where the layer's `expectation` is 0."""
        up, down = self._probe.drives(layer)
        shape = -1, self.layers[layer][2]
        return Drives(up.reshape(shape), None if down is None else down.reshape(shape))

    def answer(self, head: str) -> NDArray[np.float32]:
        """The scores that one of the config's `heads`, such as `head0`, gave the latest frame."""
        return self._probe.answer(head)

    def winners(self, layer: str) -> NDArray[np.int64]:
        """Each area's winner on the latest frame, or -1 where the area is silent."""
        return self._probe.winners(layer)

    def clamp(self, layer: str, activations: ArrayLike) -> None:
        """Holds a hidden layer or the label until it is released. A clamped layer does not learn.

        `activations` has a value in 0..1 for each neuron, or is the number of the one neuron that
        is active.
        """
        if isinstance(activations, Integral) and layer in self.layers:
            activations = np.arange(np.prod(self.layers[layer])) == activations
            if not activations.any():
                raise ValueError(f"{layer} has neurons 0 to {activations.size - 1}")
        self._probe.clamp(layer, np.asarray(activations, np.float32).ravel())

    def release(self, layer: str) -> None:
        """Lets a clamped layer settle again."""
        self._probe.release(layer)

    def set(self, settings: Mapping[str, Any] | None = None, /, **short: Any) -> None:
        """Changes settings from the next frame on, and keeps all that was learned.

        `settings` has paths of the config, as in `{"layers.0.hold": 0.5}`. The keywords
        `expectation`, `guidance`, `hold` and `threshold` set every hidden layer's, and `order` and
        `sweeps` the schedule's. One that decides the network's shape is refused, and then nothing
        changes.
        """
        self._probe.set(to_request(None, {**(settings or {}), **short})[1])

    def silence(self, layer: str, areas: Iterable[int] | None = None) -> None:
        """Silences a hidden layer, or those of its areas with these numbers, counted row by row.

        They pass nothing on and learn nothing, until `unsilence`.
        """
        numbers = None if areas is None else list(areas)
        for area in numbers or []:
            if isinstance(area, bool) or not (isinstance(area, _WHOLE) and 0 <= area < 2**32):
                raise ValueError(f"there is no area {area!r}; give their numbers, counted from 0")
        self._probe.silence(layer, numbers)

    def unsilence(self) -> None:
        """Lets every silenced area take part again."""
        self._probe.unsilence()

    def cut(self, share: float, projection: str | None = None, *, at_random: bool = False) -> int:
        """Cuts the weakest `share` of each neuron's connections for good, and returns how many.

        By default it cuts every projection. `at_random` cuts as many at random, as a control.
        """
        return self._probe.cut(share, projection, at_random)

    def sources(self, layer: str, neuron: int) -> list[Neighbour]:
        """A neuron's incoming connections in the order of its lists, less those over padding."""
        return [Neighbour(*it) for it in self._probe.sources(layer, _unsigned(neuron))]

    def destinations(self, layer: str, neuron: int) -> list[Neighbour]:
        """A neuron's outgoing connections, in the order of its lists."""
        return [Neighbour(*it) for it in self._probe.destinations(layer, _unsigned(neuron))]

    def matrix(self, projection: str) -> csr_array:
        """A projection's weights, with a row for each destination and a column for each source.

        Each live connection is stored, even at weight zero. Moving kernels lie at their home move,
        in the middle of their window, and what then lies over padding is left out.
        """
        size, rows, columns, weights = self._probe.connections(projection)
        return csr_array((weights, (rows, columns)), shape=tuple(size))

    def kernels(self, projection: str = "input-layer0") -> NDArray[np.float32]:
        """Every kernel, as `(areas, area_size, height, width, channels)`, with NaN where it is cut.

        The positions of a `random` or `gaussian` field come as one row. Tied areas count as one.
        """
        return self._probe.kernels(projection)

    def set_kernels(self, weights: ArrayLike, projection: str = "input-layer0") -> None:
        """Replaces the weights by an array of the shape that `kernels` gives.

        None may be negative. NaN cuts its connection, and one that is cut stays so.
        """
        values, shape = np.asarray(weights, np.float32), self.kernels(projection).shape
        if values.shape != shape:
            raise ValueError(f"the weights are {values.shape}, but {projection} takes {shape}")
        self._probe.set_kernels(projection, values.ravel())

    def draw_kernels(self) -> Picture:
        """A sheet of the kernels that look at the input, as a run's report has it."""
        return Picture(self._model.kernels_png())

    def __repr__(self) -> str:
        layers = (f"{name}: {'×'.join(map(str, grid))}" for name, grid in self.layers.items())
        return f"<Network {', '.join(layers)}>"


def _unsigned(neuron: int) -> int:
    if not 0 <= neuron < 2**32:
        raise ValueError(f"there is no neuron {neuron}; they count from 0")
    return neuron
