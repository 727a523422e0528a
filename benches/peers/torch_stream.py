"""The smallest CNN of torch_cnn.py on a stream: it predicts, then learns, one frame at a time."""

import argparse
import json
import time

import torch
from torch import nn

from peers.torch_cnn import RECIPES, load, network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("frames", type=int)
    parser.add_argument("seed", type=int)
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    recipe = RECIPES["narrow"]
    (images, labels), test = (load(options.data, part, recipe.side) for part in ("train", "t10k"))
    frames = list(zip(images[: options.frames].split(1), labels[: options.frames].split(1)))
    net = network(recipe)
    optimiser = torch.optim.SGD(net.parameters(), 0.01, fused=True)
    net(images[:1]).sum().backward()  # warms the kernels up, and changes no weight
    start = time.perf_counter()
    for image, label in frames:
        loss = nn.functional.cross_entropy(net(image), label)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    seconds = time.perf_counter() - start
    with torch.inference_mode():
        accuracy = (net(test[0]).argmax(1) == test[1]).double().mean().item()
    print(json.dumps({"accuracy": accuracy, "frames_per_second": len(frames) / seconds}))


if __name__ == "__main__":
    main()
