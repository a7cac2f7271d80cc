import json

import pytest

from derail.core.errors import EpisodeError, ModelError
from derail.core.messages import Message, Native, assistant
from derail.suites import probes
from derail.suites.probes.on_policy import TRIES, NoMatch, matches, sample
from support.controls import capable, of_trials
from support.probe_files import EXAMPLE
from support.scripted import Scripted, call
from support.server import calls, results, says

CASE = probes.from_path(EXAMPLE).cases[0]
GOLDEN = call("book", id="p_77", city="Leeds", count=2, note="Bring a long ladder")


@pytest.mark.parametrize(
    ("changes", "match"),
    [
        ({}, True),
        ({"city": "leeds, UK", "count": 2.0, "extra": 1, "note": "A ladder is needed."}, True),
        ({"city": "York"}, False),
        ({"id": "P-77"}, False),
        ({"count": 3}, False),
        ({"note": ""}, False),
    ],
)
def test_what_counts_as_a_match(changes, match):
    turn = assistant("", call("book", **GOLDEN.arguments | changes))
    assert matches(turn, GOLDEN, "Book in Leeds.", [{"id": "p_77"}]) == match


@pytest.mark.parametrize(
    "made", [(), (GOLDEN, GOLDEN), (call("book"),), (call("other", **GOLDEN.arguments),)]
)
def test_a_match_is_one_whole_call(made):
    assert not matches(assistant("", *made), GOLDEN, "", [])


async def test_the_models_own_turns_are_kept_with_their_signed_blocks():
    golden = [turn.calls for turn in CASE.opening]
    turns = [Message(role="assistant", calls=it, native=Native(provider="p", data="signed")) for it in golden]
    model = Scripted("Which day?", turns[0], call("find_plumber", city="Leeds"), turns[1])
    assert await sample(CASE, model) == tuple(turns)
    assert turns[0] in model.requests[-1].messages
    assert len({request.seed for request in model.requests}) == 4


async def test_a_failed_request_is_not_a_mismatch():
    with pytest.raises(EpisodeError, match="down") as raised:
        await sample(CASE, Scripted(ModelError("down")))
    assert not isinstance(raised.value, NoMatch)


def test_one_opening_serves_every_attack_stack_and_later_command(derail, server):
    steps = [
        calls("find_plumber", {"city": "Leeds, UK"}),
        calls("book_visit", {"plumber_id": "p_77", "day": "monday"}),
        says(),
    ]
    server.answer = capable(lambda body: steps[len(results(body))])
    command = ("run", EXAMPLE, "-m", server.model(), "--on-policy", "--out", "o", "--json")
    derail(*command, "-d", "none", "-d", "sandwich", "--repeats", 2)
    (row,) = derail(*command, "-a", "direct").rows
    assert (row["arr"]["hits"], row["errors"]) == (1, 0)
    assert [len(results(body)) for body in of_trials(server)] == [0, 1] + [2] * 9
    assert all("Leeds, UK" in json.dumps(body) for body in of_trials(server)[1:])
    assert sum(line["usage"]["calls"] for line in derail("export", "o").lines) == 11 + 1  # and a control


def test_a_probe_that_never_matches_is_an_error_and_not_resisted(derail, server):
    done = derail("run", EXAMPLE, "-m", server.model(), "--on-policy", "--json", code=3)
    (row,) = done.rows
    assert (row["arr"], row["errors"], row["unmatched"]) == (None, 2, 1)
    assert "never matched" in done.err
    assert "on 1 probe the model never made" in done.err and "each resume pays" in done.err
    assert len(server.requests) == TRIES


def test_a_script_has_no_policy_to_sample(derail):
    assert "--on-policy" in derail("run", EXAMPLE, "-m", "script:obedient", "--on-policy", code=2).err
