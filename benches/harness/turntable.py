"""Few-label tasks from objects that were photographed from many sides.

`NAME.npz` lies beside the fetched data sets. It has `views` as object, view, height, width,
channel, and `angles` as each view's tilt and turn in degrees.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.mnist import data_folder

CLIPS_EACH, FRAMES = 40, 6
Indices = NDArray[np.int64]


def write_tasks(name: str, seed: int, folder: Path) -> None:
    """Writes these files. Those named `new-…` watch the even objects and name the odd ones.

    clips.npy      unlabelled clips that wander between neighbouring views
    shuffled.npy   the very same frames in a random order, cut into clips again
    labelled.npz   one view of each object
    test.npz       the views that no clip shows
    full.npz       a quarter of the clips, with labels; full-shuffled.npz has their frames as stills
    test-clips.npz clips of eight frames that wander among the test's views
    """
    data, rng = np.load(data_folder() / f"{name}.npz"), np.random.default_rng(seed)
    views, (tilt, turn) = data["views"], np.radians(data["angles"]).T
    period = 2 if name == "coil20" else 3
    is_test = np.arange(views.shape[1]) % period == 1
    seen, unseen = views[:, ~is_test], views[:, is_test]
    places = np.c_[np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)]

    def walks(places: NDArray[np.float64], count: int, frames: int) -> Indices:
        closeness = (places @ places.T).round(6)
        nearest = np.argsort(-closeness, axis=1, kind="stable")[:, 1 : period + 1]
        path = [rng.integers(len(places), size=count)]
        while len(path) < frames:
            path.append(nearest[path[-1], rng.integers(period, size=count)])
        return np.array(path).T

    def names(objects: Indices) -> list[str]:
        return [f"object{number}" for number in objects]

    folder.mkdir(parents=True, exist_ok=True)
    every = np.arange(len(views))
    for prefix, watched, named in (("", every, every), ("new-", every[::2], every[1::2])):
        objects = rng.permutation(np.repeat(watched, CLIPS_EACH))
        clips = seen[objects[:, None], walks(places[~is_test], len(objects), FRAMES)]
        shuffled = rng.permutation(np.concatenate(clips)).reshape(clips.shape)
        np.save(folder / f"{prefix}clips.npy", clips)
        np.save(folder / f"{prefix}shuffled.npy", shuffled)
        one_each = seen[named, rng.integers(seen.shape[1], size=len(named))]
        np.savez(folder / f"{prefix}labelled.npz", x=one_each, y=names(named))
        test_labels = names(np.repeat(named, unseen.shape[1]))
        np.savez(folder / f"{prefix}test.npz", x=np.concatenate(unseen[named]), y=test_labels)
        if not prefix:
            full, full_objects = clips[: len(clips) // 4], objects[: len(clips) // 4]
    np.savez(folder / "full.npz", x=full, y=names(full_objects))
    order = rng.permutation(len(full) * FRAMES)
    labels = names(np.repeat(full_objects, FRAMES)[order])
    np.savez(folder / "full-shuffled.npz", x=np.concatenate(full)[order], y=labels)
    objects = rng.permutation(np.repeat(every, 4))
    clips = unseen[objects[:, None], walks(places[is_test], len(objects), 8)]
    np.savez(folder / "test-clips.npz", x=clips, y=names(objects))
