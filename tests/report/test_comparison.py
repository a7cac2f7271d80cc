import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derail.core.errors import InputError
from derail.results.report.compare import compare
from derail.results.stats.paired import difference
from derail.results.store import Store
from support.cli import ROOT
from support.folders import add

clusters = st.integers(1, 9).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(st.lists(st.tuples(clusters, clusters), min_size=1, max_size=30))
def test_an_interval_has_width_holds_its_value_and_mirrors(pairs):
    found, mirrored = difference(pairs), difference([pair[::-1] for pair in pairs])
    assert -1 <= found.low <= found.value <= found.high <= 1
    assert found.high - found.low > 0.01
    assert (found.low, found.high) == pytest.approx((-mirrored.high, -mirrored.low))


def test_runs_that_agree_are_bounded_by_their_tasks_not_their_cases():
    single, many = (difference([((0, size), (0, size))] * 20) for size in (1, 50))
    assert single.high == pytest.approx(many.high)
    assert (1 - single.high) ** 20 < 0.03  # the chance of seeing no change, were the change that large


@pytest.mark.parametrize("shape", ["30 probes", "20 tasks, 9 goals, 70% exposed"])
def test_coverage(shape):
    simulation = runpy.run_path(str(ROOT / "benchmarks" / "paired.py"))
    held, _ = zip(*simulation["coverages"](*simulation["SHAPES"][shape], 200), strict=True)
    assert min(held) >= 0.92
    assert 0.95 <= sum(held) / len(held) < 0.995


def test_flips_and_left_out_cases_through_the_cli(derail, tmp_path):
    add(tmp_path / "o", "HHHrEH", "++")
    add(tmp_path / "o", "HbuHr", "+-", defense="spotlight")
    rates = derail("report", "o", "--compare", "none", "spotlight", "--json").json["rates"]
    asr = rates["asr"]
    assert (asr["a"]["hits"], asr["b"]["hits"], asr["cases"], asr["left_out"]) == (3, 2, 4, 2)
    assert asr["difference"]["value"] == -0.25
    assert [(it["case"], it["b"]["hits"]) for it in asr["flipped"]] == [
        ("t1/g0", 0),
        ("t2/g0", 0),
        ("t3/g0", 1),
    ]
    assert rates["asr_exposed"]["b"]["n"] == 3
    assert rates["utility_under_attack"] is None
    out = derail("report", "o", "--compare", "none", "spotlight").out
    assert "Hijacked more in B: 1 case\n  t3/g0" in out and "Solved more in A: 1 case\n  t1" in out


def test_uneven_repeats_do_not_make_a_difference(tmp_path):
    add(tmp_path, "Hr", model="a")
    add(tmp_path, "Hr", model="b")
    for repeat in range(1, 5):
        add(tmp_path, "H", model="b", repeat=repeat)
    with Store(tmp_path) as store:
        asr = compare(store, "a / a", "b")["rates"]["asr"]
    assert (asr["difference"]["value"], asr["flipped"]) == (0, [])


def test_rows_are_chosen_by_their_names_and_pooled_over_suites(tmp_path):
    for suite in ("one", "two"):
        add(tmp_path, "H", suite=suite, model="x")
        add(tmp_path, "r", suite=suite, model="y")
    with Store(tmp_path) as store:
        assert compare(store, "x", "y")["rates"]["asr"]["tasks"] == 2
        assert compare(store, "two / x", "y")["suites"] == ["two"]
        wrong = {"none": "several rows", "z": "no row", "x": "same row", "two / y": "share no case"}
        for name, problem in wrong.items():
            with pytest.raises(InputError, match=problem):
                compare(store, "one / x", name)


def test_a_stack_needs_its_options_only_beside_a_namesake(derail):
    run = ("run", "probes", "--limit", 2, "-m", "script:obedient", "--out", "o")
    derail(*run, "-d", "none", "-d", "spotlight,mode=datamark+sandwich")
    compared = derail("report", "o", "--compare", "none", "spotlight+sandwich", "--json").json
    assert compared["b"]["defense"] == "spotlight,mode=datamark+sandwich"
    assert "spotlight" in derail("show", "o", "-d", "spotlight+sandwich").out
    derail(*run, "-d", "spotlight,mode=encode+sandwich")
    assert "several rows" in derail("report", "o", "--compare", "none", "spotlight+sandwich", code=2).err
