"""When a learner first reaches each accuracy. areanet and its peers are all held to this."""

from collections.abc import Iterator

TARGETS = (0.95, 0.97, 0.98, 0.987)


def test_points() -> Iterator[int]:
    """The frames after which a learner is tested: a quarter more each time, without end."""
    frames = 256.0
    while True:
        yield 64 * round(frames / 64)
        frames *= 1.25
