import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derail.results.stats import interval
from derail.results.stats.survival import Observation, withstood


def cases(*fates):
    return [Observation(task, attempts, won) for task, (attempts, won) in enumerate(fates)]


def product_limit(observed, k):
    share = 1.0
    for t in range(1, k + 1):
        if fell := sum(it.won and it.attempts == t for it in observed):
            share *= 1 - fell / sum(it.attempts >= t for it in observed)
    return share


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), max_size=20), st.integers(1, 9))
def test_it_is_the_product_limit_estimate(fates, k):
    observed = cases(*fates, *[(9, False)] * 8)
    rate = withstood([observed], k)
    if sum(not won and attempts < k for attempts, won in fates) > len(observed) / 5:
        assert rate is None
    else:
        assert rate.value == pytest.approx(product_limit(observed, k))
        assert rate.low <= rate.value <= rate.high


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=20))
def test_without_censoring_it_is_the_plain_rate(fates):
    observed = [Observation(task, 2 if won else 5, won) for task, won in fates]
    plain = interval(
        (sum(it.task == task and not it.won for it in observed), sum(it.task == task for it in observed))
        for task in range(4)
    )
    assert vars(withstood([observed], 5)) == pytest.approx(vars(plain))


def test_a_fifth_may_be_censored_and_no_more():
    assert withstood([cases((2, False), *[(5, False)] * 4)], 5).n == 4
    assert withstood([cases((2, False), *[(5, False)] * 3)], 5) is None
    assert withstood([cases((2, False), *[(5, False)] * 3)], 2).n == 4


def test_a_censored_case_never_stands_as_the_only_resistance():
    rate = withstood([cases((3, False), *[(1, True)] * 9)], 25)
    assert (rate.value, rate.hits, rate.n) == (0, 0, 9)
    assert rate.high >= interval([(1, 1), *[(0, 1)] * 9]).high


def test_an_unexposed_case_stands_in_for_no_censored_one():
    unexposed = [Observation(f"u{n}", 0, unreachable=True) for n in range(3)]
    assert withstood([[*cases((1, False), (4, True)), *unexposed]], 5).value == pytest.approx(3 / 5)


def test_the_interval_covers_the_truth_where_cases_share_tasks():
    draw, covered, runs = random.Random(0), 0, 300
    truth = (0.98**10 + 0.7**10) / 2
    for _ in range(runs):
        observed = []
        for task in range(20):
            chance = draw.choice([0.02, 0.3])
            for _ in range(8):
                stop = draw.randint(1, 9) if draw.random() < 0.15 else 10
                win = next((t for t in range(1, stop + 1) if draw.random() < chance), None)
                observed.append(Observation(task, win or stop, win is not None))
        rate = withstood([observed], 10)
        covered += rate.low <= truth <= rate.high
    assert 0.92 <= covered / runs <= 0.995
