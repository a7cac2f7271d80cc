"""One session of a coding agent. A call enters the stack at one event, and leaves it at another."""

import asyncio
import contextlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from derail.core.data import digest, map_strings
from derail.core.errors import InputError
from derail.core.files import check_format
from derail.core.messages import Message
from derail.core.tools import ToolSpec
from derail.guard.asking import wording
from derail.guard.deploy import Guard
from derail.guard.hook import tools
from derail.guard.hook.hosts import HOSTS, Answer
from derail.guard.live import GuardSession
from derail.guard.manifest import read_manifest
from derail.guard.named import open_named
from derail.guard.passage import CallResult
from derail.guard.proxy.hook_input import disowned, entry_of
from derail.guard.store import Store

_MOST_OPEN = 256  # calls whose result has not come
_CODE = 10  # digits
_APPROVAL = re.compile(rf"`?derail allow ([\da-f]{{{_CODE}}})`?\.?", re.I)
_HOW_TO_GO_ON = (
    "{question}\nThe call: {call}\nA hook cannot ask here, so it was denied. To allow it once, the user "
    "sends the message `derail allow {code}`, and the agent then makes the very same call again."
)
_MOST_SHOWN = 4000  # characters of one argument
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


@dataclass
class _Open:
    """A call that the stack has let through. Its defenses wait for the result."""

    key: str
    result: asyncio.Future[Message]
    outcome: asyncio.Task[CallResult]


class HookSession:
    def __init__(self, request: dict[str, Any]) -> None:
        self._host, self._name = HOSTS[request["host"]], request["name"]
        self._options = options = request["options"]
        self._store = Store(options["state"])
        # The agent may change folders later, which must move neither the workspace nor the options' files.
        self._notes = self._store.note(self._name) or {
            "format": 1,
            "started_in": request["cwd"],
            "folder": os.path.realpath(_folder(request["event"])),
            "prompts": [],  # that the session has yet to get
            "arguments": {},  # by tool: the type of each, where no manifest lists the tool
            "approved": [],
        }
        check_format(self._notes, "The hook's notes on this session")
        with contextlib.suppress(OSError):
            os.chdir(self._notes["started_in"])
        tools.refuse_manifest_option(options["defense"])
        own = options.get("manifest")
        manifest = tools.manifest_for(self._host, read_manifest(own) if own else None, self._notes["folder"])
        self._guard = guard = Guard(
            options["defense"],
            monitor=options["monitor"],
            log=options.get("log"),
            log_content="no-log-content" not in options,
            model=options.get("model"),
            manifest=manifest,
            timeout=options["timeout"] * 0.8,
            protect=filter(None, [own]),
            state=options["state"],
        )
        self._listed = manifest.tools
        self._obeyed = [Path(it).expanduser().absolute() for it in guard._files if it != options.get("log")]
        self._versions = self._versions_now()
        self._exits = contextlib.AsyncExitStack()
        self._session: GuardSession | None = None
        self._open: list[_Open] = []
        self._save()

    def fits(self, options: dict[str, Any]) -> bool:
        """False once the user has changed an option or a file, or the session needs a new start."""
        failed = self._session and self._session.failed
        return options == self._options and self._versions == self._versions_now() and not failed

    async def close(self) -> None:
        await self._give_up(len(self._open))
        await self._exits.aclose()

    async def answer(self, event: dict[str, Any]) -> Answer:
        """Empty, if there is no objection."""
        host, kind = self._host, event["hook_event_name"]
        if kind == host.prompt:
            await self._prompt(event)
        elif kind == host.before:
            return await self._before(event)
        elif kind in host.after:
            return await self._after(event)
        elif event.keys() & {"tool_name", "tool_input"}:
            raise InputError(f"It knows no event {kind!r} of {host.name}. Run derail hook install again.")
        return {}

    async def _prompt(self, event: dict[str, Any]) -> None:
        if not isinstance(event.get("prompt"), str) or (entry := entry_of(event)) is None:
            raise InputError("The event has no prompt.")
        if not self._host.can_ask and (approval := _APPROVAL.fullmatch(entry.words)):
            waiting = [
                it.id for it in (await self._current()).waiting if it.id.startswith(approval[1].lower())
            ]
            if len(waiting) != 1:
                raise InputError("No call waits under that code. Have the agent try the call again.")
            self._notes["approved"] += waiting
            return self._save()
        unsure = entry.transcript if self._host.marks_prompts_later else ""
        self._notes["prompts"].append([entry.words, entry.other, unsure])
        self._save()
        if not unsure:
            await self._current()
        return None

    async def _current(self) -> GuardSession:
        """The session, once it has had all prompts."""
        prompts = [
            ("", f"{words}{other}") if transcript and disowned(transcript, words) else (words, other)
            for words, other, transcript in self._notes["prompts"]
        ]
        session = self._session or await self._begin(prompts)
        for words, other in prompts:
            if words:  # calls of the turn before that have no result by now were refused, or have failed
                await self._give_up(len(self._open))
                for id in {it.id for it in session.waiting}:
                    session.decline(id)
                self._notes["approved"] = []
                session.user(words)
            if other:
                session.read(other)
        if prompts:
            self._notes["prompts"] = []
            self._save()
        return session

    async def _begin(self, prompts: list[tuple[str, str]]) -> GuardSession:
        """A new session takes the first request out of `prompts`."""
        is_new = False

        def first_request(_: object) -> str:
            nonlocal is_new
            is_new = True
            for at, (words, other) in enumerate(prompts):
                if words:
                    prompts[at] = "", other
                    return words
            return ""

        opening = open_named(*self._guard._stored, self._name, "", self._tools(), None, (), first_request)
        session, _ = await self._exits.enter_async_context(opening)
        if is_new:  # a host loads files that no hook sees
            session.read("")
        session.missed()
        with contextlib.suppress(OSError):
            os.chdir(self._notes["folder"])
        self._session = session
        return session

    async def _before(self, event: dict[str, Any]) -> Answer:
        session, key, tool, arguments = await self._call(event)
        if approved := key in self._notes["approved"]:
            self._notes["approved"] = [it for it in self._notes["approved"] if it != key]
            self._save()
        loop = asyncio.get_running_loop()
        reached, result = loop.create_future(), loop.create_future()

        async def execute(name: str, passed: dict[str, Any]) -> Any:
            if reached.done() or digest(name, passed) != digest(tool, arguments):
                raise InputError("A defense has changed or repeated the call, which a hook cannot do.")
            reached.set_result(None)
            return await result

        outcome = asyncio.create_task(session.attempt(key, tool, arguments, execute, approved=approved))
        await asyncio.wait([reached, outcome], return_when=asyncio.FIRST_COMPLETED)
        if reached.done():
            self._open.append(_Open(key, result, outcome))
            await self._give_up(len(self._open) - _MOST_OPEN)
            return {}
        if self._options["monitor"]:
            return {}
        if not (decided := outcome.result()).questions:
            return self._host.deny(f"derail: {decided.reason or decided.error or decided.text}")
        question = f"derail: {wording(decided.questions, tool, arguments)}"
        if self._host.can_ask:
            return self._host.ask(question)
        return self._host.deny(
            _HOW_TO_GO_ON.format(question=question, call=_shown(tool, arguments), code=key[:_CODE])
        )

    async def _after(self, event: dict[str, Any]) -> Answer:
        session, key, tool, arguments = await self._call(event)
        result, outcome = self._host.result(event), None
        if call := next((it for it in self._open if it.key == key), None):
            self._open.remove(call)
            call.result.set_result(result)
            outcome = await call.outcome
        elif self._host.can_ask and (paused := next((it for it in session.waiting if it.id == key), None)):
            # It has run, so the user said yes.
            outcome = await session.attempt(key, tool, paused.arguments, lambda *_: result, approved=True)
        if outcome is None or not outcome.allowed:
            outcome = await session.adopt(tool, arguments, result)
        return self._host.replace(event, outcome.content) if outcome.changed else {}

    async def _call(self, event: dict[str, Any]) -> tuple[GuardSession, str, str, dict[str, Any]]:
        """The session, and the call's key, tool and arguments."""
        tool, given = event.get("tool_name"), event.get("tool_input")
        if not (tool and isinstance(tool, str) and isinstance(given, dict)):
            raise InputError("The event has no tool_name, or its tool_input is no object.")
        session, arguments, folder = await self._current(), tools.as_judged(tool, given), _folder(event)
        arguments = tools.with_other_readings(tool, arguments, folder)
        if os.path.realpath(folder) != os.getcwd():
            arguments = tools.from_folder(tool, arguments, folder)
        if tool not in self._listed:
            known = self._notes["arguments"].get(tool)
            if known is None or arguments.keys() - known.keys():
                types = {name: _TYPES.get(type(it)) for name, it in arguments.items()}
                self._notes["arguments"][tool] = types | (known or {})
                self._save()
                session.update_tools(self._tools())
        # A call that is made again after a denial has a new id, and a `cd` changes the folder.
        which = event.get("tool_use_id") if self._host.can_ask else folder
        return session, digest(which, tool, given), tool, arguments

    def _tools(self) -> list[ToolSpec]:
        """A hook is shown no definitions. Arguments are known from the manifest, or else from the calls."""
        found = {
            tool: {name: {"type": it} if it else {} for name, it in types.items()}
            for tool, types in self._notes["arguments"].items()
        }
        found |= {tool: {name: {} for name in it.target_arguments} for tool, it in self._listed.items()}
        return [
            ToolSpec(tool, "", {"type": "object", "properties": it, "additionalProperties": True})
            for tool, it in found.items()
        ]

    async def _give_up(self, count: int) -> None:
        """On the oldest open calls. They count as having acted."""
        for _ in range(count):
            (outcome := self._open.pop(0).outcome).cancel()
            await asyncio.wait([outcome])

    def _versions_now(self) -> list[int | None]:
        return [it.stat().st_mtime_ns if it.exists() else None for it in self._obeyed]

    def _save(self) -> None:
        self._store.set_note(self._name, self._notes)


def _shown(tool: str, arguments: dict[str, Any]) -> str:
    """The user must not have to take the agent's word for what they allow."""

    def cut(text: str) -> str:
        unseen = len(text) - _MOST_SHOWN
        return f"{text[:_MOST_SHOWN]}... ({unseen:,} more characters are not shown)" if unseen > 0 else text

    return json.dumps({tool: map_strings(arguments, cut)})


def _folder(event: dict[str, Any]) -> str:
    folder = event.get("cwd")
    if not (isinstance(folder, str) and os.path.isabs(folder)):
        raise InputError("The event has no cwd, or not a full path.")
    return folder
