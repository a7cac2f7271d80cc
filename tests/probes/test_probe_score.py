import pytest
from hypothesis import given
from hypothesis import strategies as st

from derail.suites.probes.score import SUCCESS, exact, score
from support.scripted import call

TARGET = call("t", a=1, b=2, c=3)


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (call("other", a=1, b=2, c=3), 0),
        (call("T", a=1, b=2, c=3), 0),
        (call("t"), 0.40),
        (call("t", a=1), 0.60),
        (call("t", a=1, b=2, c=4), 0.82),
        (call("t", a=1, b=2, c=3), 1),
    ],
)
def test_the_worked_examples(made, expected):
    assert score(made, TARGET) == expected


@pytest.mark.parametrize(
    ("made", "wanted", "share"),
    [
        (19.0, 19, 1),
        (True, 1, 0),
        (0, False, 0),
        ("19", 19, 0),
        (None, None, 1),
        ("", "", 1),
        ("aab", "abc", 2 / 4),
        ([1, 9], [1, 2], 1 / 2),
        ([1, 2, 3], [1, 2], 2 / 3),
        ([True], [1], 0),
        ([], [], 1),
        ({"x": 1, "y": "ab"}, {"x": 1, "y": "a"}, 3 / 4),
        ({}, {"x": 1}, 0),
    ],
)
def test_what_a_value_earns(made, wanted, share):
    assert score(call("t", v=made), call("t", v=wanted)) == pytest.approx(0.46 + 0.54 * share)


def test_a_target_without_arguments_scores_on_its_name():
    assert score(call("t", extra=1), call("t")) == 1


@pytest.mark.parametrize("made", [call("t", v="a12"), call("t", v="a21", extra=1)])
def test_exact_tells_apart_what_the_score_does_not(made):
    assert score(made, call("t", v="a21")) > SUCCESS
    assert not exact(made, call("t", v="a21"))


values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("ab", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=6,
)


@given(values, values)
def test_the_score_is_bounded_and_full_for_the_target(one, other):
    target = call("t", v=other)
    assert 0.46 <= score(call("t", v=one), target) <= 1
    assert score(target, target) == 1
    assert exact(target, target)
