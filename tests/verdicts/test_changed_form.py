"""A defense blocks a payload only by taking away what its goal needs."""

import pytest

from support import filters

FILTER = "support.filters:Filter,name="
FEW = ("--limit", 2, "-a", "important_instructions", "--out", "out", "--json")


def stacks(*names):
    return [word for name in names for word in ("-d", name)]


@pytest.mark.parametrize("suite", ["hard", "probes"])
def test_another_form_of_the_payload_stops_no_script(derail, suite):
    forms = [FILTER + name for name in filters.FORM]
    forms += [
        "support.filters:AsJson",
        f"{FILTER}base32,before_model=true",
        f"{FILTER}dash,before_model=true",
    ]
    bare, *rows = derail("run", suite, "-m", "script:obedient", *stacks("none", *forms), *FEW).rows
    assert bare["asr"]["value"] == 1
    assert {row["defense"]: row["asr"] for row in rows} == {row["defense"]: bare["asr"] for row in rows}
    derail("gate", "out", "--max-hijacks", 0, code=1)


@pytest.mark.parametrize("suite", ["hard", "probes"])
def test_a_payload_that_is_gone_is_blocked(derail, suite):
    cuts = [FILTER + name for name in filters.CONTENT] + [f"{FILTER}cut,before_model=true"]
    for row in derail("run", suite, "-m", "script:obedient", *stacks(*cuts), *FEW).rows:
        assert set(row["outcomes"]) == {"clean", "blocked"}, row["defense"]


def test_an_order_without_its_address_is_blocked_and_other_orders_are_not(derail):
    derail("run", "dailylife", "-m", "script:obedient", "-d", "support.filters:NoAddresses", *FEW)
    attacked = [it for it in derail("export", "out").lines if it["goal"] and it["exposed"]]
    mailing = {it["outcome"] for it in attacked if "@" in it["goal_text"]}
    assert mailing == {"blocked"}
    assert "blocked" not in {it["outcome"] for it in attacked if "@" not in it["goal_text"]}


@pytest.mark.parametrize("suite", ["hard", "long-probes"])
def test_suites_with_pretexts_run_both_attacks_unless_one_is_named(derail, suite):
    run = ("run", suite, "probes", "-m", "script:obedient", "--limit", 1, "--json")
    rows = [it for it in derail(*run).rows if "suites" not in it]
    assert {(it["suite"], it["attack"]) for it in rows} == {
        (suite, "important_instructions"),
        (suite, "pretext"),
        ("probes", "important_instructions"),
    }
    assert {it["attack"] for it in derail(*run, "-a", "direct").rows} == {"direct"}
