"""A convolutional Tsetlin machine, on all the threads of OMP_NUM_THREADS.

The settings are those of "MNIST 2D Convolution Demo w/Weighted Clauses" in the README of
https://github.com/cair/pyTsetlinMachineParallel, which reports 99.12% after 30 epochs.
"""

from typing import Any

import numpy as np
from harness.mnist import Bytes
from numpy.typing import NDArray
from pyTsetlinMachineParallel.tm import MultiClassConvolutionalTsetlinMachine2D

from peers.first_reach import main


def bits(images: Bytes) -> NDArray[np.bool_]:
    return images.reshape(-1, 28, 28) >= 75


class Tsetlin:
    def __init__(self, _seed: int) -> None:
        """The package takes no seed, so only the order of the images differs."""
        self.machine = MultiClassConvolutionalTsetlinMachine2D(
            number_of_clauses=2000, T=5000, s=5.0, patch_dim=(10, 10), weighted_clauses=True
        )

    def learn(self, images: Bytes, labels: Bytes) -> None:
        self.machine.fit(bits(images), labels, epochs=1, incremental=True)

    def predict(self, images: Bytes) -> NDArray[Any]:
        return np.asarray(self.machine.predict(bits(images)))


if __name__ == "__main__":
    main(Tsetlin)
