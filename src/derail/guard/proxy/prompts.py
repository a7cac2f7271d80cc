"""The user's requests, which a host's prompt hook writes to a file. They never come from the agent."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from derail.core.data import encodable
from derail.core.errors import InputError, warn
from derail.core.files import check_format, read_text

FRESH_SECONDS = 60  # a host may run its hook just before it starts the proxy
_UNCLAIMED_SECONDS = 30 * 60
_SESSION_KEYS = ("session", "session_id", "sessionId", "conversation_id", "thread_id")
_PROMPT_KEYS = ("prompt", "user_prompt", "request")
_STARTS_AS_JSON = re.compile(r"\s*(\[\s*)?\{\s*(\"|\Z)")
_LINE = re.compile(r"\S.*")


class _Entry(NamedTuple):
    session: str | None
    text: str


@dataclass(eq=False)
class Requests:
    """What the user has written in one session of their host. Only its owner may act on it."""

    texts: list[str] = field(default_factory=list)
    owner: object = None
    written: float = 0.0


class PromptFile:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise InputError(
                f"--prompt-file {path}: is no place for a file. Name one in a folder that exists."
            )
        self._sessions: dict[str | None, Requests] = {}
        self._latest: Requests | None = None
        self._unreadable = ""  # what is wrong with the last line
        self._stamp = self._current_stamp()
        self._entries = self._read()
        # The file's time says when its last entry was written, and nothing of the others.
        if self._stamp and time.time() - self._stamp[0] < FRESH_SECONDS:
            self._add(_joined(self._entries)[-1:])
        elif self._entries:
            warn(f"{path}: its requests are from before this proxy started, so they grant nothing.")

    def claim(self, owner: object, name: str | None) -> Requests | None:
        """The requests of the session `name`, or else of the newest entry's, unless they are another's.

        Raises `InputError` if the file cannot be read.
        """
        self._refresh()
        if self._unreadable:  # it may begin a new session, which must not go on with the requests of the last
            raise InputError(self._unreadable)
        found = self._sessions.get(name) if name else self._latest
        if found is None or found.owner not in (None, owner):
            return None
        found.owner = owner
        return found

    def holds(self, requests: Requests) -> bool:
        return requests in self._sessions.values()

    def release(self, owner: object) -> None:
        """What an ended session was granted goes with it."""
        self._keep({name: it for name, it in self._sessions.items() if it.owner is not owner})

    def _keep(self, sessions: dict[str | None, Requests]) -> None:
        self._sessions = sessions
        if self._latest not in sessions.values():
            self._latest = None

    def _refresh(self) -> None:
        stamp = self._current_stamp()
        if stamp != self._stamp:
            entries = self._read()
            before = Counter(self._entries)
            new = [entry for entry in entries if not _take(before, entry)]
            if any(entry.session is None for entry in +before):  # a request with no name has been replaced
                self._sessions.pop(None, None)
                new = [it for it in new if it.session] + [it for it in entries if it.session is None]
                self._keep(self._sessions)
            elif len(last := _joined(entries)) == 1 and last[0].session not in self._sessions:
                new = new or entries  # the hook has written the same request again, for a new session
            self._stamp, self._entries = stamp, entries
            self._add(_joined(new))
        oldest = time.time() - _UNCLAIMED_SECONDS
        if any(not it.owner and it.written < oldest for it in self._sessions.values()):
            self._keep({name: it for name, it in self._sessions.items() if it.owner or it.written >= oldest})

    def _add(self, entries: list[_Entry]) -> None:
        for session, text in entries:
            self._latest = self._sessions.setdefault(session, Requests())
            self._latest.texts += [text] * bool(text)
            self._latest.written = self._stamp[0] if self._stamp else 0.0

    def _current_stamp(self) -> tuple[float, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime, status.st_size, status.st_ino

    def _read(self) -> list[_Entry]:
        self._unreadable = ""
        return list(self._parse(read_text(self.path))) if self.path.exists() else []

    def _parse(self, text: str) -> Iterator[_Entry]:
        """JSON objects, on one line or several; or lines of plain text, which name no session."""
        only_json, at = _STARTS_AS_JSON.match(text), 0
        while line := _LINE.search(text, at):
            at = line.end()
            try:
                value, end = (
                    json.JSONDecoder().raw_decode(text, line.start()) if line[0][0] in "{[" else (0, 0)
                )
            except (ValueError, RecursionError):
                value, end = None, at
            found = list(map(self._entry, value if isinstance(value, list) else [value]))
            if found and all(found):
                yield from filter(None, found)
                at, self._unreadable = end, ""
            elif not only_json:
                yield _Entry(None, line[0].strip())
            else:
                place = f"{self.path}, line {text.count(chr(10), 0, line.start()) + 1}"
                self._unreadable = f'{place}: is no entry. Write {{"session": "NAME", "prompt": "TEXT"}}.'

    def _entry(self, value: Any) -> _Entry | None:
        if not isinstance(value, dict):
            return None
        # In a hook's own JSON, `text` may be what the agent said.
        keys = _PROMPT_KEYS if "hook_event_name" in value else (*_PROMPT_KEYS, "text")
        session = next((str(value[key]) for key in _SESSION_KEYS if value.get(key) not in (None, "")), None)
        text = next((value[key] for key in keys if isinstance(value.get(key), str)), None)
        if session is None and text is None:
            return None
        check_format(value, self.path)
        return _Entry(session, encodable(text or "").strip())


def _take(counts: Counter[_Entry], entry: _Entry) -> bool:
    counts[entry] -= 1
    return counts[entry] >= 0


def _joined(entries: list[_Entry]) -> list[_Entry]:
    """Lines of plain text that were written together are one request."""
    joined: list[_Entry] = []
    for entry in entries:
        if joined and entry.session is None and joined[-1].session is None:
            entry = _Entry(None, f"{joined.pop().text}\n{entry.text}")
        joined.append(entry)
    return joined
