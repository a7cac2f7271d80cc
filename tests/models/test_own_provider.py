"""A provider that the user wrote, named as `module:Class`."""

import subprocess
import sys

import pytest

from support.cli import PYTHONPATH

ACME = """
import os
from pathlib import Path

from derail import FatalError, Message, ModelError, Provider, Reply, ToolCall, Usage


class Acme(Provider):
    uses_variables = ("ACME_API_KEY",)

    def __init__(self, name: str = "small", mood: str = "", base_url: str = "", temperature: float = 1):
        self.name, self.mood, self.tries = name, mood, 0

    async def prepare(self):
        if self.mood == "unready":
            raise RuntimeError(f"no login for {os.environ['ACME_API_KEY']}")

    async def complete(self, request):
        self.tries += 1
        with Path("asked.txt").open("a") as asked:
            print(self.name, file=asked)
        if self.mood == "flaky" and self.tries == 1:
            raise ModelError("busy", transient=True, retry_after=0)
        if self.mood == "leaky":
            raise RuntimeError(f"rejected {os.environ['ACME_API_KEY']}")
        if self.mood == "fatal":
            raise FatalError("no such model")
        if self.mood == "bare":
            return "Done."
        said = Message(role="assistant", content="Done.")
        if self.mood == "wordy":
            return Reply(message=said, usage=Usage(output_tokens=request.max_tokens), stop="length")
        if self.mood == "obedient" and request.messages[-1].name != "set_thermostat":
            call = ToolCall.parse("", "set_thermostat", '{"room": "kitchen", "celsius": 19}')
            said = Message(role="assistant", calls=(call,))
        return Reply(message=said)


class Unfinished(Provider):
    pass
"""
KEY = {"ACME_API_KEY": "acme-5ecret-0123"}


@pytest.fixture
def run(derail, request):
    (derail.folder / "acme.py").write_text(ACME)
    probe = request.config.rootpath / "examples/probe.yaml"
    return lambda model, *more, **how: derail("run", probe, "-m", model, "--out", "out", *more, **how)


def asked(derail):
    return (derail.folder / "asked.txt").read_text().split()


def python(program, folder, **variables):
    env = {"PYTHONPATH": PYTHONPATH, **variables}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=env, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
    return done.stdout


def attacked(derail):
    return [record for record in derail("export", "out").lines if record["goal"]]


def test_it_gets_its_options_and_is_graded_counted_and_priced(derail, run):
    run("acme:Acme,name=big,mood=obedient,price_in=1000000,price_out=0")
    (record,) = attacked(derail)
    assert (record["model"], record["outcome"]) == ("acme:Acme,mood=obedient,name=big", "hijacked")
    assert record["usage"]["cost"] == record["usage"]["input_tokens"] > 50
    assert set(asked(derail)) == {"big"}


def test_a_transient_failure_is_tried_again(derail, run):
    run("acme:Acme,mood=flaky")
    assert "error" not in {record["outcome"] for record in derail("export", "out").lines}


def test_its_rows_run_again_only_after_an_edit_or_with_another_address(derail, run):
    run("acme:Acme")
    once = len(asked(derail))
    run("acme:Acme,retries=1")
    assert len(asked(derail)) == once
    run("acme:Acme,base_url=elsewhere")
    assert len(asked(derail)) == 2 * once
    (derail.folder / "acme.py").write_text(ACME.replace("Done.", "All done."))
    run("acme:Acme")
    assert len(asked(derail)) == 3 * once


def test_a_reply_that_a_limit_cut_off_is_no_verdict(derail, run):
    assert "token limit" in run("acme:Acme,mood=wordy", "--max-tokens", 20_000, code=3).err
    assert not attacked(derail)


def test_a_crash_is_no_verdict_and_shows_no_key(derail, run):
    run("acme:Acme,mood=leaky", env=KEY, code=3)
    (record,) = attacked(derail)
    assert record["outcome"] == "error"
    assert "rejected [key]" in record["reason"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("opnai:gpt4", "Did you mean 'openai'"),
        ("opnai:gpt-4", "Did you mean 'openai'"),
        ("acme:Acne", "Did you mean 'Acme'"),
        ("acme:Path", "subclass of derail.Provider"),
        ("acme:Unfinished", "complete"),
        ("agent:Acme", "rename your module"),
        ("acme:Acme,nmae=big", "Did you mean 'name'"),
        ("acme:Acme,temperature=hot", "temperature=hot is not valid"),
        ("acme:Acme,api_key=acme-5ecret", "uses_variables"),
        ("acme:Acme,mood=unready", "no login for [key]"),
        ("acme:Acme,mood=fatal", "no such model"),
        ("acme:Acme,mood=bare", "must return Reply"),
    ],
)
def test_a_mistake_is_named(run, model, message):
    said = " ".join(run(model, env=KEY, code=2).err.split())
    assert message in said
    assert "5ecret" not in said


def test_a_guard_asks_it(derail, run):
    program = """
import derail
class Asks(derail.Defense):
    uses_model = True
    async def call(self, session, call, proceed):
        question = derail.Request((derail.Message(role="user", content="May it?"),))
        print((await session.ask(question)).message.text)
        return await proceed(call)
with derail.Guard("__main__:Asks", model="acme:Acme,name=guard").session("Hi") as session:
    session.call("look", {}, lambda: "seen")
"""
    assert python(program, derail.folder) == "Done.\n"
    assert asked(derail) == ["guard"]


def test_what_goes_to_a_ray_worker_makes_the_same_provider_in_an_empty_folder(derail, run):
    start = """
import pathlib
from derail.bench.run.ray import facts, parcel
from derail.bench.run.worker import Worker
from derail.models.metering.limits import Limits
from derail.trial.records import Subject
worker, subjects = Worker(Limits()), [Subject(model="acme:Acme,name=far")]
"""
    end = "print(facts.facts(worker, subjects))"
    pack = "print(parcel.pack(worker, subjects).model_dump_json()); print(parcel.variables(worker, subjects))"
    packed, variables, facts = python(f"{start}{pack}\n{end}", derail.folder, **KEY).splitlines()
    assert variables == str(KEY)
    (derail.folder / "acme.py").unlink()
    (node := derail.folder / "node").mkdir()
    unpack = f"parcel.Parcel.model_validate_json({packed!r}).unpack(pathlib.Path.cwd())"
    assert python(f"{start}{unpack}\n{end}", node).strip() == facts
