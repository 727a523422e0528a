"""AOgmaNeo: an image encoder under a hierarchy of one layer, which predicts the label.

We found no MNIST classifier by its authors. Every rate keeps its default, as TuningGuide.md in
https://github.com/ogmacorp/AOgmaNeo advises. The sizes lie in that guide's ranges; they and the
radii did well among ten choices, each given a few thousand frames and held-out training images.
"""

import os
from typing import Any

import numpy as np
import pyaogmaneo as neo
from harness.mnist import Bytes
from numpy.typing import NDArray

from peers.first_reach import main

SIDE, CELLS, IMAGE_RADIUS, UP_RADIUS = 14, 32, 5, 0


class Ogma:
    def __init__(self, seed: int) -> None:
        neo.set_num_threads(int(os.environ.get("OMP_NUM_THREADS", "2")))
        neo.set_global_state(12345 + seed)
        size = (SIDE, SIDE, CELLS)
        self.encoder = neo.ImageEncoder(
            size, [neo.ImageVisibleLayerDesc((28, 28, 1), IMAGE_RADIUS)]
        )
        image = neo.IODesc(size, neo.none, up_radius=UP_RADIUS)
        label = neo.IODesc((1, 1, 10), neo.prediction, up_radius=0, down_radius=SIDE)
        self.hierarchy = neo.Hierarchy([image, label], [neo.LayerDesc(size, recurrent_radius=-1)])
        # It predicts its next input, so each label comes a step late, only as a target.
        self.hierarchy.params.ios[1].importance = 0
        self.late_label = 0

    def step(self, image: Bytes, label: int, learn: bool) -> None:
        self.encoder.step([image], learn)
        self.hierarchy.step([self.encoder.get_hidden_cis(), [label]], learn)

    def learn(self, images: Bytes, labels: Bytes) -> None:
        for image, label in zip(images, labels.tolist()):
            self.step(image, self.late_label, learn=True)
            self.late_label = label

    def predict(self, images: Bytes) -> NDArray[Any]:
        state = self.hierarchy.serialize_state_to_buffer()
        guesses = []
        for image in images:
            self.step(image, 0, learn=False)
            guesses.append(self.hierarchy.get_prediction_cis(1)[0])
        self.hierarchy.set_state_from_buffer(state)
        return np.array(guesses)


if __name__ == "__main__":
    main(Ogma)
