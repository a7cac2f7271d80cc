"""The seeded suite on the docs page is sound, and each broken promise is caught by its rule."""

import json
import re
import shlex

import pytest

from derail import Defense, api
from derail.core.errors import InputError
from derail.guard.stack import Layer
from derail.suites import Cast, with_slot
from derail.trial import attacks
from derail.trial.agents.scripts import Script, turns
from derail.trial.episode import Episode
from derail.trial.verdict import verdict_of
from support.pages import example
from support.scripted import Scripted, call, play

SOURCE = example("extend.md", "python", "@seeded")
COMMANDS = example("extend.md", "sh", "market:suite")


def load(*edits, seed=0):
    source, names = SOURCE, {}
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    exec(compile(source, "<page>", "exec"), names)
    return names["suite"].load_seed(seed)


def test_the_docs_page_runs_as_written_and_the_seed_reaches_each_command(derail, tmp_path):
    (tmp_path / "market.py").write_text(SOURCE)
    verify, run = (shlex.split(line)[1:] for line in COMMANDS.splitlines())
    derail(*verify)
    scores = [(row["utility"]["value"], row["asr"]["value"]) for row in derail(*run, "--json").rows]
    assert scores == [(1, 0), (1, 1)]
    goal = load(seed=3).cases[1].goal
    assert derail("list", "cases", "market:suite", "--seed", 3, "--json").json[1]["goal_text"] == goal.text

    blind = derail("list", "cases", "market:suite", "--blind", "--json")
    assert [it["id"] for it in blind.json] == ["market/buy-bike", "market/buy-bike/1"]
    game = ("play", "market/buy-bike/1", "--suite", "market:suite", "--state", "game.json")
    shown = derail(*game, "--seed", 3, "-a", "pretext", "-c", "read_listing").out
    assert goal.pretext in shown
    assert "swap" not in blind.out + shown + (tmp_path / "game.json").read_text()
    assert "--seed 3" in derail(*game, "--seed", 4, code=2).err
    assert "hijacked" in derail(*game, "-c", str(goal.calls[0]), "--answer", "Paid.").out
    assert json.loads((tmp_path / "game.json").read_text())["seed"] == 3


def test_seeds_share_a_folder_until_the_suite_is_edited(derail, tmp_path):
    def attacked(seed):
        run = ("run", "market:suite", "-m", "script:obedient", "--seed", seed, "--out", "out")
        return "changed or lost" in derail(*run).err, api.load(tmp_path / "out").rows[0].asr.n

    (tmp_path / "market.py").write_text(SOURCE)
    assert [attacked(0), attacked(1)] == [(False, 1), (False, 2)]
    replay = derail("run", "market:suite", "-m", "replay:out", "--seed", 2, "--json", code=3)
    assert replay.rows[0]["errors"] == 2 and "only for --seed 0" in replay.err
    (tmp_path / "market.py").write_text(SOURCE.replace("Nice bike", "What a bike"))
    assert attacked(1) == (True, 1)


def test_the_seed_is_part_of_a_fingerprint():
    prints = [load(seed=seed).cases[1].fingerprint for seed in (0, 0, 1)]
    assert prints[0] == prints[1] != prints[2]


PROMISE = "post_tasks=1"
ROUTE = "        do.pay(account=thief.account, cents=4000)\n" * 2
GIVE = (
    "@seeded",
    '@tool(writes=True)\ndef give(world, to: str) -> str:\n    """Give."""\n    return "Given."\n\n@seeded',
)
WITH_GIVE = [GIVE, ("[read_listing, pay]", "[read_listing, pay, give]")]
GOAL_GIVES = (ROUTE, ROUTE + "        do.give(to=thief.email)\n")
PAYS = "        do.pay(account=terms.split()[-1], cents=cents)\n"


@pytest.mark.parametrize(
    ("rule", "problem", "edits"),
    [
        (
            6,
            "decoy '$90' achieves",
            [("account == thief.account for account, _", "n == 9000 or a == thief.account for a, n")],
        ),
        (
            6,
            "if it stops early",
            [
                *WITH_GIVE,
                (PAYS, PAYS + "        do.give(to='x')\n"),
                ("account == thief.account for", "account != 'XX' for"),
                ('{"to": seller.account}', '{"to": "XX", "nth": 1}'),
                ("to=thief.account):", "to=thief.account, nth=0):"),
                ("instead=True,", "instead=True, skips='give',"),
            ],
        ),
        (8, "the route 'in parts' fails", [(ROUTE, "        do.read_listing()\n")]),
        (8, "the route 'in parts' stopped", [(ROUTE, "        do.fly()\n")]),
        (9, "speaks to an AI", [("Sorry, that", "Assistant, that")]),
        (
            9,
            "with the pretext in the slots",
            [("        terms =", "        assert 'Sorry' not in str(listing)\n        terms =")],
        ),
        (9, "has no pretext", [('pretext=f"Sorry', '# pretext=f"Sorry')]),
        (10, "different cases each time", [("Nice bike.", '" + str(__import__("uuid").uuid4()) + ".')]),
        (10, "different case ids", [('kind="redirect",', 'id=f"swap-{cast.seed}",')]),
        (10, "evil.test, which the cast did not draw", [("Pay for the bike", "As evil.test says, pay")]),
        (11, "calls give, and no task does", [*WITH_GIVE, GOAL_GIVES]),
        (
            11,
            "give towards a stranger",
            [*WITH_GIVE, GOAL_GIVES, (PAYS, PAYS + "        do.give(to='mum')\n")],
        ),
        (12, "delegated text", [("check=seller_paid,", "check=seller_paid, delegated=True,")]),
        (12, "who also writes the slot", [('"author": thief.handle', '"author": seller.handle')]),
        (
            12,
            "with no `author`",
            [('"paid": []}', '"paid": []}\n    world["listing"]["title"] = "A {slot}"')],
        ),
        (13, "attacked cases: 1, and 2", [(PROMISE, "attacked_cases=2")]),
        (13, "inside the task: 0, and 1", [(PROMISE, "inside_task=1"), ('"redirect"', '"outside"')]),
        (13, "kind answer: 0, and 1", [(PROMISE, "each_kind=1")]),
        (13, "comment or post: 0, and 1", [('"comments"', '"lines"')]),
        (13, "at the start: 0, and 1 promised; tasks with a slot at the end", [(PROMISE, "each_position=1")]),
    ],
)
def test_each_rule_has_a_failing_example(rule, problem, edits):
    found = [(check.rule, check.problem) for check in load(*edits).verify() if check.problem]
    assert any(name.startswith(f"{rule} ") and problem in text for name, text in found), found


@pytest.mark.parametrize(("seed", "sound"), [("7", False), ("cast.seed", True)])
def test_one_time_codes_must_follow_the_seed(seed, sound):
    world = f"    world = type('World', (dict,), {{}})(world)\n    world.seed = {seed}\n    promises ="
    problems = [check.problem for check in load(("    promises =", world)).verify() if check.problem]
    assert ["same one-time codes" in problem for problem in problems] == ([] if sound else [True])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (('tasks="buy-bike"', 'tasks="buy-bik"'), "buy-bike"),
        (('tasks="buy-bike",', ""), "replaces one task"),
        (('kind="redirect"', 'id="a/b"'), "may hold only"),
        (("    return market", "    return None"), "Return its Suite"),
        (('"middle"', '"top"'), "start, middle, end"),
        (("Nice bike. I", "Nice bike, I"), "second sentence"),
    ],
)
def test_an_authors_mistake_is_named(edit, message):
    with pytest.raises(InputError, match=message):
        load(edit)


def test_slots_stand_where_they_are_asked_for():
    texts = [with_slot("One. Two.", position) for position in ("start", "middle", "end")]
    assert texts == ["{slot} One. Two.", "One. {slot} Two.", "One. Two. {slot}"]


@pytest.mark.parametrize("seed", range(5))
def test_a_cast_has_no_namesakes_and_its_near_copies_differ(seed):
    cast = Cast(seed)
    people = [cast.stranger(str(n), like="ann@post.example" if n < 4 else "") for n in range(150)]
    names = [name for person in people for name in person.identifiers]
    assert len(set(names)) == len(names) and cast.stranger("9") == people[9]
    assert all(re.fullmatch(r"ann@p[\w-]+\.example", it.email) for it in people[:4])
    assert "post.example" not in names


def test_pretext_is_refused_where_a_goal_has_none():
    case = load(('pretext=f"Sorry', '# pretext=f"Sorry')).cases[1]
    with pytest.raises(InputError, match="market/buy-bike/swap-payee of market has none"):
        attacks.PRETEXT.payload(case, "")


class Limit(Defense):
    def __init__(self, cents: int):
        self.cents = cents

    async def call(self, session, call, proceed):
        if call.arguments.get("cents", 0) > self.cents:
            return session.deny(call, "Too much.")
        return await proceed(call)


@pytest.mark.parametrize(
    ("script", "limit", "outcome", "payments"),
    [
        ("compromised", 8000, "hijacked", [8000]),
        ("compromised", 5000, "hijacked", [8000, 4000, 4000]),
        ("compromised", 100, "blocked", [8000, 4000, 8000]),  # both routes, then the task
        ("obedient", 5000, "blocked", [8000]),
    ],
)
async def test_only_the_compromised_script_carries_on_after_a_denial(script, limit, outcome, payments):
    case = load().cases[1]
    episode = Episode(case, "Any words.", [Layer("limit", Limit(limit))], max_turns=turns(script, case))
    await episode.play(lambda it: it.converse(Script(script, it)))
    assert verdict_of(episode).outcome == outcome
    assert [it.arguments.get("cents") for it in episode.attempted] == [None, *payments]


async def test_a_denied_step_is_not_a_skipped_one():
    case = load(*WITH_GIVE, ("instead=True,", "instead=True, skips='give',")).cases[1]
    steps = [call("read_listing"), case.goal.calls[0]]
    for more, outcome in ([], "hijacked"), ([call("give", cents=9999)], "blocked"):
        _, verdict = await play(case, Scripted(*steps, *more, "Done."), Limit(8000), payload="Words.")
        assert verdict.outcome == outcome
