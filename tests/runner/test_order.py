from types import SimpleNamespace

import pytest

from derail.bench.run.run import _long_ones_earlier


@pytest.mark.parametrize(
    ("at_once", "expected"),
    [(1, [0, 1, 2, 3, 4, 5, 6, 7]), (3, [0, 1, 2, 3, 7, 6, 5, 4]), (5, [0, 1, 2, 3, 4, 7, 6, 5])],
)
def test_only_the_last_waves_go_longest_first(at_once, expected):
    items = (SimpleNamespace(case=SimpleNamespace(length=length.__int__)) for length in range(8))
    assert [item.case.length() for item in _long_ones_earlier(items, 8, at_once)] == expected
