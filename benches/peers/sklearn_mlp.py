"""scikit-learn's MLPClassifier with its authors' defaults, but for 256 hidden units."""

from typing import Any

import numpy as np
from harness.mnist import Bytes
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from peers.first_reach import main


def scaled(images: Bytes) -> NDArray[np.float32]:
    """In single precision, where it is faster."""
    return np.divide(images, 255, dtype=np.float32)


class Mlp:
    def __init__(self, seed: int) -> None:
        self.model = MLPClassifier((256,), shuffle=False, random_state=seed)

    def learn(self, images: Bytes, labels: Bytes) -> None:
        self.model.partial_fit(scaled(images), labels, classes=range(10))

    def predict(self, images: Bytes) -> NDArray[Any]:
        return np.asarray(self.model.predict(scaled(images)))


if __name__ == "__main__":
    main(Mlp)
