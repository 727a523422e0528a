"""Fixed random convolutional features under a linear classifier, in PyTorch.

The pictures are halved, as in `mnist-race`. The kernels are Gaussian, centred and of length one,
and are followed by max pooling and a ReLU. A softmax classifier learns the standardised features by
averaged SGD. The sizes and the rate were chosen on the last 6,000 training images, among 14
geometries, where this also beat ridge regression for its time.
"""

from typing import Any

import numpy as np
import torch
from harness.mnist import Bytes
from numpy.typing import NDArray
from torch.nn import functional

from peers.first_reach import main
from peers.torch_cnn import HAS_BFLOAT16

KERNELS, SIDE, POOL, STRIDE = 128, 4, 5, 3
BATCH, RATE = 64, 400
#: The pictures whose features are made at once. Their feature maps must stay in the cache.
CHUNK = 128
# Positive floats sort as their bits do, and the maximum of integers is quicker.
FLOAT, BITS = (torch.bfloat16, torch.int16) if HAS_BFLOAT16 else (torch.float32, torch.int32)


def pooled(maps: torch.Tensor, axis: int) -> torch.Tensor:
    """Quicker than `max_pool2d`, which also finds where each maximum was."""
    first, *others = maps.unfold(axis, POOL, STRIDE).unbind(-1)
    for other in others:
        first = torch.maximum(first, other)
    return first


class RandomFeatures:
    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        kernels = torch.randn(KERNELS, SIDE * SIDE)
        kernels = functional.normalize(kernels - kernels.mean(1, keepdim=True)) / 255
        self.kernels = kernels.view(-1, 1, SIDE, SIDE).to(FLOAT, memory_format=torch.channels_last)
        # This also warms the convolution up.
        size = self.features(np.zeros((CHUNK, 28 * 28), np.uint8)).shape[1]
        self.weights, self.average = torch.zeros(size, 10), torch.zeros(size, 10)
        self.mean, self.scale = torch.zeros(size), torch.ones(size)
        self.steps = 0

    def features(self, images: Bytes) -> torch.Tensor:
        halved = functional.avg_pool2d(torch.from_numpy(images).view(-1, 1, 28, 28).float(), 2)
        maps = functional.conv2d(halved.to(FLOAT), self.kernels).permute(0, 2, 3, 1).view(BITS)
        return pooled(pooled(maps, 1), 2).clamp_min_(0).view(FLOAT).flatten(1).float()

    def learn(self, images: Bytes, labels: Bytes) -> None:
        wanted = functional.one_hot(torch.from_numpy(labels).long(), 10).float()
        for start in range(0, len(images), CHUNK):
            features = self.features(images[start : start + CHUNK])
            if not self.steps:
                self.mean, self.scale = features.mean(0), 1 / (features.std(0) + 0.05)
            features.sub_(self.mean).mul_(self.scale)
            for x, y in zip(features.split(BATCH), wanted[start : start + CHUNK].split(BATCH)):
                errors = y - (x @ self.weights).softmax(1)
                self.weights.addmm_(x.T, errors, alpha=RATE / BATCH / x.shape[1])
                self.average.lerp_(self.weights, 4 / (self.steps + 4))
                self.steps += 1

    def predict(self, images: Bytes) -> NDArray[Any]:
        scores = (self.features(images) - self.mean) * self.scale @ self.average
        return np.asarray(scores.argmax(1))


if __name__ == "__main__":
    with torch.inference_mode():
        main(RandomFeatures)
