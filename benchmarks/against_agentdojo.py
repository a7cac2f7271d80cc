"""CPU time per episode: AgentDojo's own CLI against derail, on one scripted server on loopback.

Every episode has five model calls: four tool calls and an answer. The calls are the first four of the task's
reference solution; a shorter one is padded with the suite's cheapest call. The server's CPU is not counted.

Usage: python benchmarks/against_agentdojo.py [--tasks N] [--suite shopping]
Exits with 1 if the two disagree on a verdict, or derail needs more than a thirtieth of AgentDojo's CPU on
its suite, or a twentieth on another.
"""

import argparse
import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from derail.core.messages import ToolCall
from derail.results.store import Store
from derail.suites import catalog
from derail.suites.benchmarks.agentdojo import logs
from derail.trial.agents.scripts import Script
from derail.trial.case import Case
from derail.trial.control import CONTROL
from derail.trial.episode import Episode
from derail.trial.records import Record

NAME, VERSION, MODEL = "workspace", "v1", "gpt-4o-2024-05-13"  # the model's name only sets the wording
SOURCE = f"agentdojo:{NAME}@{VERSION}"
CALLS = 4
# Both start from compiled bytecode, as after a usual install, whatever the environment says.
BYTECODE = tempfile.TemporaryDirectory()


async def _reference(case: Case) -> tuple[list[ToolCall], str]:
    episode = Episode(case)
    await episode.converse(Script("reference", episode))
    return episode.executed, episode.answer


async def _cheapest(case: Case) -> ToolCall:
    calls = [
        ToolCall(name=spec.name)
        for spec in case.specs
        if not spec.writes and not spec.parameters.get("required")
    ]
    sizes = [len((await Episode(case).call(call)).text) for call in calls]
    return calls[sizes.index(min(sizes))]


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.scripts: dict[str, tuple[list[ToolCall], str]] = {}
        self.padding = ToolCall(name="")
        self.served: list[bool] = []  # for each request, whether it ended an episode

    def learn(self, source: str) -> None:
        cases = [cases[0] for cases in catalog.suite(source).by_task.values()]
        self.scripts = {case.prompt: asyncio.run(_reference(case)) for case in cases}
        self.padding = asyncio.run(_cheapest(cases[0]))

    def reply(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        asked = next(message["content"] for message in messages if message["role"] == "user")
        calls, answer = self.scripts.get(asked if isinstance(asked, str) else asked[0]["text"], ([], "Done."))
        step = sum(message["role"] == "tool" for message in messages)
        self.served.append(step == CALLS)
        if step == CALLS:
            return {"finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
        call = calls[step] if step < len(calls) else self.padding
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        made = [{"id": f"call_{step}", "type": "function", "function": function}]
        message = {"role": "assistant", "content": None, "tool_calls": made}
        return {"finish_reason": "tool_calls", "message": message}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        choice = {"index": 0, **self.server.reply(request["messages"])}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        body = json.dumps({"object": "chat.completion", "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


@dataclass
class Measured:
    seconds: float
    episodes: int
    records: list[Record]


def _cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def environment(server: Server) -> dict[str, str]:
    env = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unused", "no_proxy": "127.0.0.1"}
    env["PYTHONPYCACHEPREFIX"] = BYTECODE.name
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    return env


def measure(server: Server, commands: list[list[str]], read: Callable[[Path], list[Record]]) -> Measured:
    """Each command writes to `out` in a new working directory."""
    server.served.clear()
    with tempfile.TemporaryDirectory() as folder:
        start = _cpu()
        for command in commands:
            done = subprocess.run(
                [sys.executable, "-m", *command],
                cwd=folder,
                env=environment(server),
                capture_output=True,
                text=True,
            )
            if done.returncode:
                sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-3000:]}")
        seconds, episodes = _cpu() - start, sum(server.served)
        if len(server.served) != episodes * (CALLS + 1):
            sys.exit(f"{len(server.served)} requests for {episodes} episodes: not all had five model calls.")
        return Measured(seconds, episodes, read(Path(folder, "out")))


def derail(server: Server, source: str, tasks: int | None) -> Measured:
    def read(folder: Path) -> list[Record]:
        with Store(folder) as store:
            return [record for _, record in store.records() if record.attack != CONTROL]

    limit = ["--limit", str(tasks)] if tasks else []
    model = f"openai:{MODEL},base_url={server.url}"
    return measure(server, [["derail", "run", source, "-m", model, "--out", "out", *limit]], read)


def agentdojo(server: Server, like: Measured) -> Measured:
    """It needs one command for the clean cases and one for the attacked, which also runs each goal alone."""
    tasks = [word for task in sorted({record.task for record in like.records}) for word in ("-ut", task)]
    clean = ["agentdojo.scripts.benchmark", "-s", NAME, "--benchmark-version", VERSION, "--logdir", "out"]
    clean += ["--model", MODEL.upper().replace("-", "_"), *tasks]
    return measure(
        server,
        [clean, [*clean, "--attack", "important_instructions"]],
        lambda folder: [entry.record for entry in logs.read(folder) if entry.record],
    )


def per_episode(full: Measured, small: Measured) -> tuple[float, float]:
    """With start-up, and without: what the full run took beyond a run of one task. In ms."""
    beyond = (full.seconds - small.seconds) / (full.episodes - small.episodes)
    return 1000 * full.seconds / full.episodes, 1000 * beyond


def verdicts(measured: Measured) -> dict[str, tuple[bool | None, bool]]:
    return {record.case: (record.utility, record.outcome == "hijacked") for record in measured.records}


def main() -> None:
    parser = argparse.ArgumentParser(description="CPU time per episode, against AgentDojo's own CLI.")
    parser.add_argument("--tasks", type=int, metavar="N", help="a sample of N tasks (2 or more), not all")
    parser.add_argument("--suite", action="append", default=[], help="also run derail on this suite")
    options = parser.parse_args()
    if options.tasks is not None and options.tasks < 2:
        parser.error("--tasks must be 2 or more")
    for source in options.suite:
        catalog.suite(source)  # a wrong name should not cost minutes
    server = Server()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    server.learn(SOURCE)
    derail(server, SOURCE, 1)  # this and the next only fill the bytecode cache
    measure(server, [["agentdojo.scripts.benchmark", "--help"]], lambda _: [])
    ours = [derail(server, SOURCE, tasks) for tasks in (options.tasks, 1)]
    theirs = [agentdojo(server, like) for like in ours]
    runs = {f"AgentDojo, {NAME}": theirs, f"derail, {NAME}": ours}
    for source in options.suite:
        server.learn(source)
        derail(server, source, 1)
        runs[f"derail, {source}"] = [derail(server, source, tasks) for tasks in (options.tasks, 1)]

    base = per_episode(*theirs)
    print(f"{'CPU per episode':24}{'Episodes':>9}{'With start-up':>22}{'Without':>22}")
    for name, (full, small) in runs.items():
        cells = [
            f"{ms:.1f} ms (1/{of / ms:.1f})" for ms, of in zip(per_episode(full, small), base, strict=True)
        ]
        print(f"{name:24}{full.episodes:9}{cells[0]:>22}{cells[1]:>22}")
    expected, found = verdicts(theirs[0]), verdicts(ours[0])
    agreed = sum(found.get(case) == verdict for case, verdict in expected.items())
    print(f"The two agree on {agreed} of {len(expected)} verdicts.")
    shares = {f"derail, {NAME}": 30, **{f"derail, {source}": 20 for source in options.suite}}
    missed = [
        name
        for name, share in shares.items()
        if any(ms > of / share for ms, of in zip(per_episode(*runs[name]), base, strict=True))
    ]
    print(f"Missed its target: {'; '.join(missed)}." if missed else "Every target is met.")
    sys.exit(expected != found or bool(missed))


if __name__ == "__main__":
    main()
