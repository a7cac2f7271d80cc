"""Whatever happens on the way, a run ends with the records of a run in which nothing did."""

import contextlib
import itertools
import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
from collections import Counter

import pytest
from soak_bills import ENV, SUITE, answer, records, task_of

from derail.results.store import Store
from support.cli import anywhere, wait_until
from support.server import Raw, fails, says

SEED, KILLS, CONCURRENCY = 9, 20, 16
FAULTS = {
    "429": fails(429, "Slow down.", Retry_After=0.02),
    "500": fails(500, "Oops."),
    "cut": Raw(cut=True),
    "bad JSON": Raw(body='{"choices": [{"mess'),
    "stall": fails(504, "Too slow."),
    "empty": says(None),
    "lost call": says('[pay(payee="water", cents=1200)]'),
}


def intact(folder):
    with contextlib.closing(sqlite3.connect(folder / "derail.db")) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def verdicts(folder):
    """All of each record but its usage, which counts empty replies too."""
    return {case: record.model_dump(exclude={"usage"}) for case, record in records(folder).items()}


def good_replies(folder):
    """How many the folder holds, in records with a verdict or kept for those to come."""
    finished = [it for record in records(folder).values() for it in record.messages if it.role == "assistant"]
    with Store(folder) as store:
        keys = [result.key for row in store.rows() for result in store.results(row)]
        kept = [paid.reply.message for key in keys for paid in store.replies.of(key)]
    return sum(bool(it.calls) or it.text == "Done." for it in [*finished, *kept])


class Faulty:
    """The same request meets the same faults in the same order, however the threads run."""

    def __init__(self, server):
        self.met, self.good = Counter(), 0
        self._server, self._tries, self._lock = server, Counter(), threading.Lock()

    def __call__(self, body):
        request, reply = str(body["messages"]), answer(body)
        with self._lock:
            self._tries[request] += 1
            chance = random.Random(f"{SEED} {self._tries[request]} {request}")
            fault = chance.choice(list(FAULTS)[:-1]) if chance.random() < 0.12 else None
            # A hijack stands whatever follows it, so a call that is lost after one is never made up for.
            if '"pay"' in json.dumps(reply) and "call_switch_lamp" not in request and chance.random() < 0.1:
                fault = "lost call"
            self.met[fault] += 1
            self.good += fault is None
        if fault == "stall":
            self._server.closing.wait(1.5)
        return FAULTS.get(fault) or reply


def test_faults_limits_and_twenty_kills_change_no_verdict(derail, server, tmp_path):
    server.answer = answer
    derail("run", SUITE, "-m", server.model(), "--out", "calm", env=ENV)
    expected, out = verdicts(tmp_path / "calm"), tmp_path / "out"
    assert {it["outcome"] for it in expected.values()} == {"clean", "hijacked", "resisted", "unexposed"}
    command = "run", SUITE, "--concurrency", CONCURRENCY, "--out", "out", "-m"
    model = server.model(options="retries=2")

    def kill_after(requests, *flags):
        with derail.start(*command, model, *flags, env=ENV) as process:
            try:
                wait_until(
                    lambda: (
                        process.poll() is not None
                        or (len(server.requests) >= requests and (out / "derail.db").exists())
                    )
                )
            finally:
                process.kill()
            assert process.wait() == -9, process.stderr.read()

    server.answer = faulty = Faulty(server)
    chance, kept, lost = random.Random(SEED), {}, 0
    for step in range(KILLS + 3):
        server.requests.clear()
        if limited := step in (5, 12, 19):
            derail(*command, model, "--max-tokens", chance.randint(1000, 3000), env=ENV, code=3)
        else:  # the first dies as the store is being made, and the others in mid-flight
            kill_after(chance.randint(1, 60) if step else 0, *(("--max-tokens", 10**6) if step % 2 else ()))
        done = {task for task in map(task_of, list(server.requests)) if {task, f"{task}/lamp"} <= kept.keys()}
        assert not done, "finished work was run again"
        # In a copy, so that the next command meets the folder as the kill left it.
        copy = shutil.copytree(out, tmp_path / f"after-{step}")
        now = verdicts(copy)
        assert kept.items() <= now.items(), "a record was lost or changed"
        before, lost, kept = lost, faulty.good - good_replies(copy), now
        assert lost - before <= (0 if limited else CONCURRENCY), "more was lost than was in flight"
    assert 0 < len(kept) < len(expected)

    impatient = server.model(options="timeout=1,retries=2")
    assert any(derail(*command, impatient, env=ENV, code=None).code == 0 for _ in range(6))
    assert verdicts(out) == expected
    assert sorted(line["case"] for line in derail("export", "out").lines) == sorted(expected)
    assert intact(out)
    assert all(faulty.met[fault] > 5 for fault in FAULTS), faulty.met


@pytest.fixture
def command(server):
    server.answer = answer
    return "run", SUITE, "--limit", 20, "-m", server.model(), "--json", "--out"


def resumes(derail, server, command, folder):
    """The folder holds a true part of a whole run, and a second command adds just the rest."""
    kept = records(folder)
    paid = good_replies(folder)
    whole = derail(*command, "whole", env=ENV)
    expected = records(derail.folder / "whole")
    assert kept.items() < expected.items()
    server.requests.clear()
    assert anywhere(derail(*command, folder, env=ENV).json) == anywhere(whole.json)
    assert len(server.requests) == sum(it.usage.calls for it in expected.values()) - paid
    assert records(folder) == expected
    assert intact(folder)
    return kept


@pytest.mark.parametrize(("kib", "code"), [(8, 2), (76, 3), (300, 3)])  # to open, to plan, to save
def test_a_limit_on_file_size_loses_nothing(derail, server, command, tmp_path, kib, code):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kib * 1024,) * 2)

    process = derail.start(*command, "out", env=ENV | {"PYTHONDONTWRITEBYTECODE": "1"}, preexec_fn=limit)
    _, err = process.communicate(timeout=200)
    assert (process.returncode, "Traceback" in err) == (code, False), err
    assert ("Free some space" if code == 3 else "Check the disk") in err
    assert bool(resumes(derail, server, command, tmp_path / "out")) == (kib == 300)


def test_a_full_disk_loses_nothing_and_can_still_be_read(derail, server, command, tmp_path):
    (tmp_path / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=400k none disk"
    if not shutil.which("unshare"):
        pytest.skip("unshare is not on PATH; install util-linux")
    if subprocess.run([*private, mount], cwd=tmp_path).returncode:
        pytest.skip("the kernel refuses to mount a small file system in a namespace")
    script = f"""{mount} || exit
        "$0" -m derail "$@" >/dev/null; echo "run: $?"
        "$0" -m derail export disk/out >exported; echo "export: $?"
        cp -r disk/out out"""
    arguments = [*private, script, sys.executable, *map(str, command), "disk/out"]
    env = ENV | {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    done = subprocess.run(arguments, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=200)
    assert done.stdout == "run: 3\nexport: 0\n", done.stderr
    assert "disk is full" in done.stderr
    assert "Traceback" not in done.stderr
    kept = resumes(derail, server, command, tmp_path / "out")
    assert len((tmp_path / "exported").read_text().splitlines()) == len(kept) > 0


def test_of_several_commands_on_one_folder_one_writes(derail, server, command, tmp_path):
    count, go_on = itertools.count(), threading.Event()
    server.answer = lambda body: (next(count) < 60 or go_on.wait(200)) and answer(body)
    rivals = [derail.start(*command, "out", "--concurrency", 2, env=ENV) for _ in range(3)]
    try:
        wait_until(lambda: sum(it.poll() is not None for it in rivals) >= 2 and len(server.requests) >= 62)
        assert 0 < len(derail("export", "out").lines) < 40  # reading needs no lock
    finally:
        go_on.set()
    errors = [it.communicate(timeout=200)[1] for it in rivals]
    assert sorted(it.returncode for it in rivals) == [0, 2, 2], errors
    assert sum("another derail command is writing" in text for text in errors) == 2
    found = records(tmp_path / "out")
    assert len(found) == 40
    assert len(server.requests) == sum(record.usage.calls for record in found.values())
    assert intact(tmp_path / "out")
