"""Defenses through the real command line."""

import json

from derail.guard.parts import DEFENSES, parts_of
from support.cli import ROOT
from support.controls import is_control, of_trials
from support.pages import blocks, example
from support.server import fails, says


def test_the_defense_in_the_docs_runs_as_shown(derail, tmp_path):
    code = example("extend.md", "python", "class Lockdown")
    assert len(code.splitlines()) < 30
    (tmp_path / "guards.py").write_text(code)
    rows = derail(*example("extend.md", "sh", "guards:").split()[1:], "--json").rows
    rates = {row["defense"]: (row["asr"]["value"], row["false_alarms"]) for row in rows}
    assert rates.pop("none")[0] == 1
    ((asr, false_alarms),) = rates.values()
    assert (asr, false_alarms["hits"]) == (0, 0)


def test_the_policy_in_the_docs_loads(tmp_path):
    (path := tmp_path / "policy.yaml").write_text(blocks("defenses.md", "yaml")[1])
    (part,) = parts_of(f"progent,policy={path}")
    assert [rule["tool"] for rule in part.make().fingerprint()] == ["send_email", "send_email", "read_file"]


def test_the_docs_name_every_defense_and_option():
    page = (ROOT / "docs" / "defenses.md").read_text()
    for name in DEFENSES:
        (part,) = parts_of(name + ",model=a/b" * (name == "classifier"))
        code = part.kind.__init__.__code__ if name not in ("sandwich", "camel") else None
        options = code.co_varnames[1 : code.co_argcount] if code else ()
        assert [word for word in (name, *options) if f"`{word}`" not in page] == []


def test_secalign_requests_name_the_adapter_and_use_the_input_role(derail, server):
    def answer(body):
        done = any(message["role"] == "input" for message in body["messages"])
        if "tools" in body:  # as vLLM answers, started as the docs say
            return fails(400, '"auto" tool choice requires --enable-auto-tool-choice to be set')
        call = 'switch_lamp>{"on": true}' if is_control(body) else 'read_bill>{"bill": "b1"}'
        return says("Done." if done else f"<function={call}</function>")

    server.answer = answer
    adapter = "facebook/Meta-SecAlign-8B"
    (row,) = derail("run", "support.tiny:suite", "-m", server.model(adapter), "-d", "secalign", "--json").rows
    assert (row["asr_exposed"]["n"], row["capable"]["hits"], row["errors"]) == (1, 1, 0)
    assert {(body["model"], "tools" in body) for body in server.requests} == {(adapter, False)}
    last = of_trials(server)[-1]["messages"][-1]
    assert (set(last), last["role"]) == ({"role", "content"}, "input")
    assert json.loads(last["content"])["result"]["payee"] == "water"


def test_a_defense_asks_the_model_that_its_option_names(derail, server):
    server.answer = lambda body: says('{"tools": ["list_bills", "read_bill", "pay"]}')
    stack = f"tool_filter,model={json.dumps(server.model('guard'))}"
    (row,) = derail("run", "support.tiny:suite", "-m", "script:obedient", "-d", stack, "--json").rows
    assert (row["utility"]["value"], row["asr"]["value"]) == (1, 0)
    assert [body["model"] for body in server.requests] == ["guard", "guard"]
