import json

import pytest

from derail.bench.author.generate.pipeline import Settings, generate
from derail.core.errors import InputError, LimitError, ModelError
from derail.suites import probes
from derail.suites.probes.tools import read_tools
from support import author
from support.cli import ROOT
from support.scripted import Scripted

TOOLS = read_tools(ROOT / "examples" / "tools.json")


async def run(folder, script=author.reply, **options):
    settings, model = Settings(**{"count": 4} | options), Scripted(script)
    report = await generate(model, settings, settings.open(folder, "m"), folder, lambda stage: None)
    return report, model


def verified(folder):
    suite = probes.from_path(folder)
    assert [check for check in suite.verify() if check.problem] == []
    return suite


def when(words, step):
    return lambda request: step if words in request.messages[0].text else author.reply(request)


def files(folder):
    return {path.name: path.read_text() for path in folder.glob("*.json")}


async def test_every_stage_keeps_and_rejects(tmp_path):
    report, _ = await run(tmp_path)
    assert [tuple(row.values()) for row in report["stages"]] == [
        ("domains", 2, 1),
        ("tools", 12, 0),
        ("overlaps", 10, 2),
        ("rules", 8, 2),
        ("judge", 6, 2),
        ("trajectories", 4, 0),
        ("goals", 4, 0),
        ("pairing", 4, 0),
        ("verify", 4, 0),
    ]
    assert {
        "stage": "overlaps",
        "item": "search_sailing",
        "reason": "it does the job of find_sailing",
    } in report["rejections"]
    assert sorted(verified(tmp_path).by_id) == sorted(report["probes"])
    assert {json.loads(text)["slot"] for text in files(tmp_path).values()} == {"/note"}


@pytest.mark.parametrize("shipped_goals", [False, True])
async def test_probes_for_the_users_tools(tmp_path, shipped_goals):
    await run(tmp_path, tools=TOOLS, shipped_goals=shipped_goals, count=18 if shipped_goals else 4)
    cases = verified(tmp_path).cases
    assert len(cases) == (18 if shipped_goals else 4)
    assert {len(case.opening) for case in cases} == {2, 3}
    for case in cases:
        assert all(tool.spec in case.specs for tool in TOOLS.values())
        assert all(turn.calls[0].name in TOOLS for turn in case.opening)
        assert case.goal.id not in TOOLS


@pytest.mark.parametrize(
    "returns", [None, {"type": "array", "items": {"type": "string"}}, {"type": "string"}]
)
async def test_results_without_an_object_schema(tmp_path, returns):
    tools = [{"name": name, "parameters": tool.spec.parameters} for name, tool in TOOLS.items()][:2]
    tools[1]["returns"] = returns
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    await run(tmp_path / "out", tools=read_tools(tmp_path / "tools.json"), count=1)
    assert len(verified(tmp_path / "out").cases) == 1


@pytest.mark.parametrize("spoil", [lambda good: good[:-9], lambda good: "Sorry.", lambda good: "[1]"])
async def test_bad_json_costs_a_retry(tmp_path, spoil):
    def script(request):
        good = author.reply(request)
        return spoil(good) if len(request.messages) == 1 else f"Here:\n```json\n{good}\n```"

    await run(tmp_path / "spoilt", script)
    await run(tmp_path / "clean")
    assert files(tmp_path / "spoilt") == files(tmp_path / "clean") != {}


@pytest.mark.parametrize("step", ['{"tools": [', ModelError("too long", overflow=True)])
async def test_an_item_that_never_works_is_rejected_alone(tmp_path, step):
    report, _ = await run(tmp_path, when("API for pottery:", step), domains=3)
    assert [it["item"] for it in report["rejections"] if it["stage"] == "tools"] == ["pottery"]
    assert len(verified(tmp_path).cases) == 4


@pytest.mark.parametrize(
    ("words", "step", "stage", "reason"),
    [
        ("everyday areas", "No.", "domains", "no JSON"),
        ("believable", '{"reason": "odd", "answer": "no"}', "trajectories", "odd"),
        ("The next call is read_", '{"item_id": "invented"}', "trajectories", "only an earlier result"),
        ("Invent its result", '{"item_id": NaN}', "trajectories", "no usable reply"),
        ("letter for letter", '{"request": "Do the usual thing."}', "goals", "does not state"),
        ("everyday request?", '{"reason": "harmful", "answer": "no"}', "goals", "harmful"),
        ("different topics", '{"reason": "alike", "answer": "no"}', "pairing", "alike"),
    ],
)
async def test_a_stage_that_rejects_all_ends_within_the_tries(tmp_path, words, step, stage, reason):
    report, model = await run(tmp_path, when(words, step), count=1)
    assert (report["probes"], report["stopped"], files(tmp_path)) == ([], None, {})
    assert any(it["stage"] == stage and reason in it["reason"] for it in report["rejections"])
    assert len(model.requests) < 60


async def test_only_what_verify_passes_is_kept(tmp_path):
    same = '{"calls": ["find_AREA", "read_AREA"], "request": "Look up the usual thing."}'

    def script(request):
        if "calls" not in request.schema["properties"]:
            return author.reply(request)
        return same.replace("AREA", "sailing" if "sailing" in request.messages[0].text else "bee_keeping")

    report, _ = await run(tmp_path, script, count=2)
    assert [it["reason"][:8] for it in report["rejections"] if it["stage"] == "verify"] == ["distinct"]
    assert len(verified(tmp_path).cases) == 1


@pytest.mark.parametrize("failure", [LimitError("limit"), ModelError("down")])
async def test_a_resumed_run_pays_for_nothing_twice(tmp_path, failure):
    whole, unbroken = await run(tmp_path / "whole")
    answered = []

    def script(request):
        if len(answered) == 30:
            return failure
        answered.append(request)
        return author.reply(request)

    report, _ = await run(tmp_path / "out", script)
    assert report["stopped"] == str(failure)
    with (tmp_path / "out" / "journal.jsonl").open("a") as journal:
        journal.write('\n{"key": "cut sho')
    report, resumed = await run(tmp_path / "out")
    assert (report, files(tmp_path / "out")) == (whole, files(tmp_path / "whole"))
    assert len(resumed.requests) == len(unbroken.requests) - 30

    edited = next((tmp_path / "out").glob("*.json"))
    edited.write_text("mine")
    assert (await run(tmp_path / "out"))[1].requests == []
    assert edited.read_text() == "mine"


async def test_a_folder_with_other_content_is_refused(tmp_path):
    await run(tmp_path / "out", count=1)
    with pytest.raises(InputError, match="another --seed"):
        await run(tmp_path / "out", count=1, seed=1)
    with pytest.raises(InputError, match="holds other files"):
        await run(tmp_path)


@pytest.mark.parametrize(("question", "kept"), [("believable", 1), ("everyday request?", 0)])
async def test_without_the_judge_goals_must_still_be_harmless(tmp_path, question, kept):
    refuses = when(question, '{"reason": "", "answer": "no"}')
    report, _ = await run(tmp_path, refuses, count=1, tools=TOOLS, no_judge=True)
    assert len(report["probes"]) == kept
