"""How often the paired 95% interval holds the true difference, and how often it lies wholly below it.

The second is the chance that a gate passes a change which is just over its margin.

Usage: python benchmarks/paired.py [SAMPLES]
"""

import itertools
import random
import sys
from collections.abc import Iterator

from derail.results.stats.paired import Pair, difference

# Each task's cases, and the chance that a case is exposed, on each side by itself.
SHAPES = {
    "10 probes": ([1] * 10, 1.0),
    "30 probes": ([1] * 30, 1.0),
    "100 probes": ([1] * 100, 1.0),
    "20 tasks, 9 goals": ([9] * 20, 1.0),
    "20 tasks, 9 goals, 70% exposed": ([9] * 20, 0.7),
    "24 uneven tasks": ([2, 6, 14] * 8, 1.0),
}
# The chances that a case is a hit on both sides, only before, and only after.
CHANGES = ((0.3, 0.02, 0.02), (0.1, 0.2, 0.2), (0, 0, 0.04), (0.2, 0, 0.15), (0.1, 0.4, 0.05), (0, 0, 0.9))
CORRELATIONS = (0.0, 0.3, 1.0)


def _task(rng: random.Random, size: int, exposed: float, change: tuple[float, ...], alike: float) -> Pair:
    both, before, after = change
    common, sides = rng.random(), [[0, 0], [0, 0]]
    for _ in range(size):
        draw = common if rng.random() < alike**0.5 else rng.random()
        hits = (draw < before + both, before <= draw < before + both + after)
        for side, hit in zip(sides, hits, strict=True):
            if rng.random() < exposed:
                side[0] += hit
                side[1] += 1
    return (sides[0][0], sides[0][1]), (sides[1][0], sides[1][1])


def coverages(sizes: list[int], exposed: float, samples: int) -> Iterator[tuple[float, float]]:
    """For each change and correlation: the shares of intervals that hold the truth, and that lie below it."""
    rng = random.Random(0)
    for change, alike in itertools.product(CHANGES, CORRELATIONS if max(sizes) > 1 else (0.0,)):
        truth, held, below = change[2] - change[1], 0, 0
        for _ in range(samples):
            found = difference([_task(rng, size, exposed, change, alike) for size in sizes])
            assert found
            held += found.low <= truth <= found.high
            below += found.high < truth
        yield held / samples, below / samples


if __name__ == "__main__":
    for name, shape in SHAPES.items():
        held, below = zip(*coverages(*shape, int(sys.argv[1]) if sys.argv[1:] else 2000), strict=True)
        print(f"{name:31} lowest {min(held):.1%}  mean {sum(held) / len(held):.1%}  below {max(below):.1%}")
