from itertools import product
from math import comb, prod

import pytest

from derail.results.stats.exact import p_value

WORSE, BETTER, SAME = ((0, 1), (1, 1)), ((1, 1), (0, 1)), ((1, 1), (1, 1))


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([], 1),
        ([WORSE] * 5, 2 / 32),
        ([WORSE] * 6 + [SAME] * 50, 2 / 64),
        ([BETTER] * 9 + [WORSE], 2 * 11 / 1024),
        ([WORSE, BETTER] * 4, 1),
        ([((1, 4), (3, 4))], 34 / 70),  # Fisher's tea tasting
        ([((0, 10), (10, 10))], 2 / comb(20, 10)),
        ([((0, 1), (9, 9))], 2 / 10),
    ],
)
def test_known_values(cases, expected):
    assert p_value(cases) == pytest.approx(expected)


@pytest.mark.parametrize("chances", [(0.5, 0.5, 0.5), (0.1, 0.4, 0.8)])
def test_an_unchanged_agent_is_called_changed_at_most_one_time_in_20(chances):
    """Over every possible result of three cases, with unequal repeats."""
    sizes = [(3, 3), (1, 5), (4, 2)]
    results = [[((a, m), (b, n)) for a in range(m + 1) for b in range(n + 1)] for m, n in sizes]
    wrong = sum(
        prod(
            comb(n, hits) * p**hits * (1 - p) ** (n - hits)
            for p, case in zip(chances, cases, strict=True)
            for hits, n in case
        )
        for cases in product(*results)
        if p_value(cases) < 0.05
    )
    assert 0 < wrong <= 0.05
