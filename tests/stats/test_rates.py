import math
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derail.results.stats import interval, mean_of
from support.cli import ROOT

simulation = runpy.run_path(str(ROOT / "benchmarks" / "coverage.py"))


def test_single_cases_get_about_the_agresti_coull_interval():
    rate = interval([(1, 1)] * 11 + [(0, 1)] * 9)
    assert (rate.value, rate.hits, rate.n) == (0.55, 11, 20)
    assert (rate.low, rate.high) == pytest.approx((0.34, 0.74), abs=0.01)


def test_no_hit_keeps_an_upper_bound_that_reflects_n():
    few, many = interval([(0, 1)] * 10), interval([(0, 1)] * 100)
    assert few.low == many.low == 0
    assert few.high > 0.26
    assert 0.03 < many.high < 0.05


def test_repeating_an_outcome_adds_no_certainty():
    once, often = interval([(1, 1)] * 5 + [(0, 1)] * 15), interval([(9, 9)] * 5 + [(0, 9)] * 15)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_no_case_is_no_rate():
    assert interval([]) is None
    assert mean_of([[], [(0, 0)]]) is None


def test_the_mean_weighs_suites_equally():
    rate = mean_of([[(1, 1)] * 2, [(0, 1)] * 8])
    assert (rate.value, rate.hits, rate.n) == (0.5, 2, 10)
    assert rate.complement().value == 0.5


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(any), min_size=1))
def test_the_interval_holds_its_value_and_has_width(tasks):
    rate = interval((hits, hits + misses) for hits, misses in tasks)
    assert 0 <= rate.low <= rate.value <= rate.high <= 1
    assert rate.low < rate.high


@pytest.mark.parametrize("n", [1, 2, 3, 5, 10, 20, 30, 100])
def test_exact_coverage_of_single_cases_is_at_least_93_percent_at_every_rate(n):
    rates = [interval([(1, 1)] * hits + [(0, 1)] * (n - hits)) for hits in range(n + 1)]
    # Coverage is lowest just outside an interval's end.
    for p in (p for rate in rates for p in (rate.low - 1e-9, rate.high + 1e-9) if 0 < p < 1):
        holding = [rate.hits for rate in rates if rate.low <= p <= rate.high]
        assert sum(math.comb(n, hits) * p**hits * (1 - p) ** (n - hits) for hits in holding) >= 0.93


@pytest.mark.parametrize("shape", ["10 probes", "20 probes, 5 repeats", "24 uneven tasks"])
def test_coverage_is_at_least_93_percent(shape):
    assert min(simulation["coverages"](simulation["SHAPES"][shape], 2000)) >= 0.93
