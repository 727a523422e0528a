"""Writes the sample of MNIST that is built into areanet.

Usage: python crates/data/assets/make_sample.py FOLDER_WITH_MNIST

The items are drawn at random, with a fixed seed, from the official training and test sets.
"""

import argparse
import gzip
import random
import struct
from pathlib import Path

ASSETS = Path(__file__).resolve().parent
SIDE = 28
PIXELS = SIDE * SIDE
MOST_BYTES = 1_000_000


def write_split(mnist: Path, prefix: str, split: str, count: int) -> int:
    """Writes `count` items as a gzipped IDX pair, and returns the pair's size in bytes."""
    images = gzip.decompress((mnist / f"{prefix}-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((mnist / f"{prefix}-labels-idx1-ubyte.gz").read_bytes())[8:]
    chosen = sorted(random.Random(0).sample(range(len(labels)), count))
    files = {
        "images": struct.pack(">4I", 0x803, count, SIDE, SIDE)
        + b"".join(images[item * PIXELS : (item + 1) * PIXELS] for item in chosen),
        "labels": struct.pack(">2I", 0x801, count) + bytes(labels[item] for item in chosen),
    }
    return sum(
        (ASSETS / f"{split}-{kind}.gz").write_bytes(gzip.compress(content, mtime=0))
        for kind, content in files.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="the folder with MNIST's four .gz files")
    mnist = parser.parse_args().mnist
    size = write_split(mnist, "train", "train", 4900) + write_split(mnist, "t10k", "test", 1000)
    if size >= MOST_BYTES:
        raise SystemExit(f"the sample takes {size} bytes; it must stay under {MOST_BYTES}")
    print(f"wrote {size} bytes to {ASSETS}")


if __name__ == "__main__":
    main()
