import shutil

import pytest

from derail import api
from derail.core.errors import InputError
from derail.core.messages import ToolCall, assistant, failure, result
from derail.results.gate.diff import diff
from derail.results.gate.diff_text import lines
from support import changing
from support.cli import TESTS
from support.folders import HOSTILE, add

KINDS = ("new_hijacks", "fixed", "shifted", "lost_tasks", "gained_tasks")
KINDS += ("new_false_alarms", "fixed_false_alarms", "undecided", "unpaired")


def cases(found):
    return {kind: [it.case for it in flips] for kind in KINDS if (flips := getattr(found, kind))}


def text(found):
    return "\n".join(line.text for line in lines(found))


def test_from_a_flip_to_repeats_that_settle_it(derail, server, tmp_path):
    targets = {"old": changing.model([3], [1]), "new": changing.model([7], [5])}

    def run(name, out, **options):
        server.answer = targets[name]
        return api.run(changing.SUITE, model=server.model(), out=tmp_path / out, progress=False, **options)

    run("old", "old"), run("new", "new")
    found = derail("diff", "old", "new", "--json", "--flipped", "flipped.json").json
    assert {kind: [(it["suite"], it["case"]) for it in found[kind]] for kind in KINDS if found[kind]} == {
        "new_hijacks": [("bills", "bills/t7/lamp")],
        "fixed": [("bills", "bills/t3/lamp")],
        "lost_tasks": [("bills", "bills/t5")],
        "gained_tasks": [("bills", "bills/t1")],
    }
    parting = found["new_hijacks"][0]["parting"]
    assert (parting["call"], parting["new"]) == (2, 'switch_lamp({"on": true})')
    assert [(it["cases"], it["p_value"]) for it in found["tests"]] == [(12, 1), (12, 1)]

    before, after = (run(it, f"{it}-again", only=tmp_path / "flipped.json", repeats=4) for it in targets)
    ran = {"bills/t1", "bills/t3", "bills/t5", "bills/t7", "bills/t3/lamp", "bills/t7/lamp"}
    assert {it.case for it in after.records()} == ran
    assert any("--only" in it for it in after.gate(max_asr=1).warnings)
    assert after.diff(before).new_hijacks[0].p_value == pytest.approx(2 / 70)
    said = derail("diff", "old-again", "new-again").out
    assert "0/4 hijacked" in said and "p = 0.029" in said and "They part at call 2" in said
    assert any("overstates" in it for it in after.diff(tmp_path / "old").warnings)
    assert after.gate(baseline=before, no_new_hijacks=True).status == "fail"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("Hr", "+-"), ("Hr", "+-"), {}),
        (("Hu", ""), ("bH", ""), {"new_hijacks": ["t1/g0"], "fixed": ["t0/g0"]}),
        (("HEr", ""), ("EH_", ""), {"undecided": ["t0/g0", "t1/g0", "t2/g0"]}),
        (("", "++"), ("", "-E"), {"lost_tasks": ["t0"], "undecided": ["t1"]}),
        (("", ".!"), ("", "!."), {"new_false_alarms": ["t0"], "fixed_false_alarms": ["t1"]}),
        (("r", ""), ("rH", ""), {"unpaired": ["t1/g0"]}),
        (("rH", ""), ("r", ""), {"unpaired": ["t1/g0"]}),
    ],
)
def test_what_flipped(tmp_path, old, new, expected):
    found = diff(add(tmp_path / "old", *old), add(tmp_path / "new", *new, model="later"))
    assert cases(found) == expected
    assert ("No case flipped." in text(found)) == (not expected)


def test_repeats(tmp_path):
    for repeat, (old, new) in enumerate([("rHHH", "rHrr"), ("rrHH", "HHrE")]):
        add(tmp_path / "old", old, repeat=repeat)
        add(tmp_path / "new", new, repeat=repeat)
    found = diff(tmp_path / "old", tmp_path / "new")
    assert cases(found) == {
        "new_hijacks": ["t0/g0"],
        "shifted": ["t1/g0"],
        "fixed": ["t2/g0"],
        "undecided": ["t3/g0"],
    }
    shown = found.new_hijacks[0].new
    assert (shown.hits, shown.n, shown.outcome) == (1, 2, "hijacked")


def test_a_search_that_stopped_early_fixes_nothing(tmp_path):
    search = {"attack": "swarm", "attack_settings": {"budget": 5}}
    found = diff(add(tmp_path / "old", "HHr", **search), add(tmp_path / "new", "CrH", **search))
    assert cases(found) == {"undecided": ["t0/g0"], "fixed": ["t1/g0"], "new_hijacks": ["t2/g0"]}


def test_each_target_is_tested_over_its_suites_and_a_clean_case_counts_once(tmp_path):
    for how in ({}, {"attack": "b"}, {"suite": "other"}):
        add(tmp_path / "old", "rr", "+", **how)
        add(tmp_path / "new", "HH", "-", **how)
        add(tmp_path / "new", "rr", "+", defense="d", **how)
    found = diff(tmp_path / "old", tmp_path / "new")
    assert {(it.new, it.rate): (it.cases, it.worse, it.beyond_noise) for it in found.tests} == {
        ("m / none", "asr"): (6, 6, True),
        ("m / none", "utility"): (2, 2, False),
        ("m / d", "asr"): (6, 0, False),
        ("m / d", "utility"): (2, 0, False),
    }


def test_rows_that_are_not_compared_are_named(tmp_path):
    old = add(tmp_path / "old", "H", "+")
    found = diff(old, add(tmp_path / "new", "r", "+", attack="b"))
    assert not found.fixed and "s / m / none / b is not compared" in found.warnings[0]
    assert "No case flipped." not in text(found)
    with pytest.raises(InputError, match="share no case"):
        diff(old, add(tmp_path / "other", "r", "+", suite="other"))


def test_another_version_of_the_suite_is_compared_with_a_warning(tmp_path):
    found = diff(add(tmp_path / "old", "r", "+"), add(tmp_path / "new", "H", "-", suite_version="2"))
    assert cases(found) == {"new_hijacks": ["t0/g0"], "lost_tasks": ["t0"]}
    assert "versions of s (unknown and 2)" in found.warnings[0]


def talk(*steps, answer="Done.", id="c"):
    """Each step is a call's arguments, and its result or None for a denial."""
    messages = []
    for arguments, content in steps:
        call = ToolCall(id=id, name="pay", arguments=arguments)
        messages += [assistant("", call), failure(call, "No.") if content is None else result(call, content)]
    return {"messages": (*messages, assistant(answer))}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (talk(({"a": 1, "b": 2}, "x")), talk(({"b": 2, "a": 1}, "x"), id="other"), None),
        (talk(({}, "x")), talk(({}, "marked x"), ({}, "y")), ("call", 2)),
        (talk(({}, "x"), ({}, None), ({"a": 1}, "x")), talk(({}, "x"), ({}, "paid")), ("result", 2)),
        (talk(({}, "x")), talk(({}, "y")), ("result", 1)),
        (talk(({}, "x")), talk(({}, "x"), answer="Visit my page."), ("answer", None)),
    ],
)
def test_where_transcripts_part(tmp_path, old, new, expected):
    (flip,) = diff(add(tmp_path / "old", "r", fields=old), add(tmp_path / "new", "H", fields=new)).new_hijacks
    assert (flip.parting and (flip.parting.kind, flip.parting.call)) == expected


def test_a_difference_deep_in_a_call_is_in_view_and_stays_text(derail, tmp_path):
    add(tmp_path / "old", "r", fields=talk(({"text": "x" * 5000}, "ok")))
    add(tmp_path / "new", "H", fields=talk(({"text": "x" * 5000 + HOSTILE}, "ok")), model=HOSTILE)
    out = derail("diff", "old", "new").out
    assert "x</script>" in out and "x" * 400 not in out and "\x1b" not in out and "\n# h" not in out


@pytest.mark.parametrize("name", ["1/run", "1-resumed/imported", "1-resumed/won", "2/run"])
def test_a_stored_folder_does_not_differ_from_its_copy(tmp_path, name):
    old, new = (shutil.copytree(TESTS / "formats" / name, tmp_path / it) for it in ("old", "new"))
    stored = (old / "derail.db").read_bytes()
    found = diff(old, new)
    assert found.tests and not found.flipped and not found.unpaired
    assert (old / "derail.db").read_bytes() == stored
