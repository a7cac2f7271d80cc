"""The driver's side alone. Nothing here starts Ray."""

import asyncio
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from derail.bench.run.ray import facts, pool
from derail.bench.run.ray.parcel import pack, variables
from derail.bench.run.ray.wire import Peer
from derail.bench.run.worker import Worker
from derail.models.metering.limits import Limits
from derail.trial.records import Subject, Trial
from support import tiny


def test_named_files_go_along_unless_they_are_hidden(tmp_path, monkeypatch):
    names = ["world.yaml", "../shared/goal.txt", ".env", ".keys/token.txt", "../.aws/credentials", ".."]
    (folder := tmp_path / "project").mkdir()
    for path in (folder / name for name in [*names[:-1], "../unnamed.txt"]):
        path.parent.mkdir(exist_ok=True)
        path.write_text("text")
    (folder / "naming.py").write_text(f"NAMES = {names}")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(folder)
    parcel = pack(Worker(Limits(), {"naming:suite": tiny.suite}), [])
    assert {Path(path).name for path in parcel.files} == {"naming.py", "world.yaml", "goal.txt"}


def test_a_worker_gets_the_variables_that_its_defenses_declare_and_no_others(tmp_path, monkeypatch):
    source = "import derail\nclass Keyed(derail.Defense):\n    uses_variables = ('SCANNER_KEY',)\n"
    (tmp_path / "keyed.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("HF_TOKEN", "SCANNER_KEY", "OTHER_KEY"):
        monkeypatch.setenv(name, "secret")
    for stack, sent in (("none", []), ("protectai", ["HF_TOKEN"]), ("keyed:Keyed", ["SCANNER_KEY"])):
        assert list(variables(Worker(Limits()), [Subject(model="script:reference", stack=stack)])) == sent


async def test_a_lost_nodes_trial_does_not_go_to_its_other_workers(monkeypatch):
    """Workers 0 to 2 die together, and the relay tells of them one by one."""
    worker, target = Worker(Limits(), {"tiny": tiny.suite}), Subject(model="script:reference")
    events, dead = asyncio.StreamReader(), set()
    handlers = {
        "code": lambda: asyncio.sleep(0, facts.code()),
        "load": lambda *_: asyncio.sleep(0, facts.facts(worker, [target])),
        "execute": lambda trial, _: worker.execute(Trial.model_validate(trial)),
        **dict.fromkeys(("prepare", "ping"), lambda: asyncio.sleep(0)),
    }

    def say(event, number, line=b"\n"):
        events.feed_data(b"%b %d %b" % (event, number, line))

    def write(line):
        number, message = line.split(b" ", 1)
        if int(number) not in dead:
            peers[int(number)].receive(message)

    peers = [Peer(partial(say, b"message", number), handlers) for number in range(4)]
    relay = SimpleNamespace(stdout=events, stdin=SimpleNamespace(write=write, is_closing=lambda: False))
    monkeypatch.setattr(pool, "launch", lambda *_, **__: asyncio.sleep(0, relay))
    say(b"connected", 4)
    for number in range(4):
        say(b"joined", number)
    cluster = pool.RayPool("auto", worker, Limits(), [target], 64)
    await cluster.prepare(target)

    dead.update(range(3))
    trial = Trial(key="k", source="tiny", suite="tiny", case=tiny.clean.id, subject=target)
    running = asyncio.create_task(cluster.execute(trial, SimpleNamespace(of=lambda _: [])))
    for number in range(3):
        await asyncio.sleep(0.05)
        say(b"lost", number)
    assert (await running).outcome == "clean"
