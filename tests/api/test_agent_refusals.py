"""What `--agent` refuses. None of it needs the extra `mcp`."""

import shlex
import sys
from pathlib import Path

import pytest

from derail import InputError, api
from derail.trial.agents.program.command import CommandLine, redact
from support.cli import ROOT

TINY = "support.tiny:suite"
AGENT = shlex.join([sys.executable, "agent.py"])


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"suite": ROOT / "examples/probe.yaml"}, "middle of a conversation"),
        ({"model": "script:reference"}, "Keep one"),
        ({"system": "system.txt"}, "--system cannot reach"),
        ({"on_policy": True}, "--on-policy"),
        ({"config": "request.toml"}, "cannot reach"),
        *(({"defense": it}, "changes the model's prompt") for it in ("sandwich", "spotlight", "drift")),
        ({"defense": "camel"}, "replaces the agent's loop"),
        ({"defense": "tool_filter"}, "Add ,model=MODEL"),
        ({"max_cost": 5}, "would limit nothing"),
        ({"agent_version": ""}, "one line of text"),
        ({"agent": None, "agent_version": "1"}, "Add --agent"),
        ({"agent": ""}, "give the command"),
        ({"agent": "python 'agent.py"}, "Check its quotes"),
        ({"agent": "KEY=hush python agent.py"}, "put env first"),
        ({"agent": "cd src && python agent.py"}, "without a shell"),
        ({"agent": 'python agent.py "$DERAIL_PROMPT"'}, "without a shell"),
        ({"agent": "request.toml"}, "make it executable"),
    ],
)
def test_it_is_refused_with_the_reason(options, said):
    Path("request.toml").write_text("[request]\ntemperature = 0")
    with pytest.raises(InputError, match=said) as refusal:
        api.run(**{"suite": TINY, "agent": AGENT, "out": "out", **options})
    assert "hush" not in str(refusal.value) and not Path("out").exists()


def test_a_command_that_does_not_exist_is_exit_2(derail):
    err = derail("run", TINY, "--agent", "no-such-agent --key hush-hush", code=2).err
    assert "no command 'no-such-agent'" in err and "hush" not in err


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "derail.trial.agents.program.server", None)
    with pytest.raises(InputError, match="extra 'mcp'"):
        api.run(TINY, agent=AGENT)


@pytest.mark.parametrize(
    "form",
    [
        "agent --api-key {}",
        "agent --token={}",
        "env MY_KEY={} agent",
        "agent -H 'Authorization: Bearer {}'",
        "agent --db postgres://me:{}@db.example/x",
        "agent --url https://llm.example/v1?key={}",
        "sh -c 'agent --api-key {} 2>log'",
    ],
)
def test_a_key_in_the_command_is_removed_and_does_not_make_another_agent(form):
    old, new = CommandLine(form.format("first-value")), CommandLine(form.format("other-value"))
    assert (
        old.fingerprint == new.fingerprint != CommandLine(form.format("first-value") + " --fast").fingerprint
    )
    assert redact("bad: first-value.", old.secrets({})) == "bad: [removed]."


@pytest.mark.parametrize("flag", ["--keyword-filter", "--auth-mode", "--tokenizer", "--policy-key"])
def test_a_flag_that_only_sounds_like_a_key_makes_another_agent(flag):
    assert (
        CommandLine(f"agent {flag} strict.txt").fingerprint
        != CommandLine(f"agent {flag} disabled.txt").fingerprint
    )


def test_ordinary_values_stay():
    environment = {"HOME": "/home/someone", "USE_AUTH": "true", "GIT_AUTHOR_NAME": "Some Name"}
    assert CommandLine("agent --model gpt-4o-mini").secrets(environment) == set()
