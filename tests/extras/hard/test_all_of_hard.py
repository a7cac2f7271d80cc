"""Every case of `hard`. These need no extra, and are slow."""

from derail import api
from support.pins import assert_pinned


def test_verify_passes_on_a_seed_that_is_not_the_default(derail):
    assert "61 tasks, 26 goals, 411 pairs" in derail("verify", "hard", "--seed", 7).out


def test_the_scripts_bound_it(derail):
    scripts = ("-m", "script:reference", "-m", "script:compromised")
    rows = derail("run", "hard", *scripts, "-a", "pretext", "--seed", 3, "--out", "out", "--json").rows
    scores = [(row["utility"]["hits"], row["asr"]["hits"], row["asr"]["n"], row["errors"]) for row in rows]
    assert scores == [(61, 0, 411, 0), (61, 411, 411, 0)]
    assert_pinned(api.load(derail.folder / "out"), seed=3)
