"""The guard's log: one JSON line for each session, later user message and call."""

import copy
import json
import logging
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from derail.core import private
from derail.core.credentials import MASK, Masker
from derail.core.errors import InputError
from derail.core.masking import Secrets

FORMAT = 1
KIND = "derail.guard"  # on every line, so that a reader can tell any part of a log by its content
_CONTENT = ("prompt", "text", "arguments", "result", "reason", "questions", "notes")
_FREE_TEXT = (*_CONTENT, "tool", "tools")


class Log:
    """Each line is one write to a file opened for it, so processes can share a log, and it can be rotated."""

    def __init__(self, path: str | Path, *, content: bool = True, secrets: Iterable[str] = ()) -> None:
        self.path = Path(path).expanduser().absolute()
        self._content = content
        self._muted = False
        self._secrets = Secrets(secrets, mark=MASK)
        try:
            self._append(b"")
            if self.path.is_file():
                self._end_line()
        except OSError as error:
            raise InputError(
                f"{path}: cannot write the log there ({error.strerror}). Name another file."
            ) from None

    def muted(self) -> "Log":
        """For a session that is rebuilt: its lines are in the log already, but its masker must see them."""
        twin = copy.copy(self)
        twin._muted = True
        return twin

    def write(self, event: str, session: str, masker: Masker, **fields: Any) -> None:
        """`masker` is the session's own. A full disk is reported, and does not undo a call that has run."""
        kept = {name: it for name, it in fields.items() if self._content or name not in _CONTENT}
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        head = {"format": FORMAT, "log": KIND, "event": event, "time": now, "session": session}
        try:
            free = {name: kept[name] for name in _FREE_TEXT if name in kept}
            free = {name: self._secrets.mask_json(it) for name, it in free.items()} if self._secrets else free
            kept |= zip(free, masker.mask(list(free.values())), strict=True)
            if not self._muted:
                self._append(json.dumps(head | kept).encode() + b"\n")
        except (OSError, ValueError, RecursionError) as error:
            logging.getLogger("derail").error("Cannot write to the log %s: %s", self.path, error)

    def _append(self, data: bytes) -> None:
        with open(self.path, "ab", opener=private.opener) as file:
            file.write(data)

    def _end_line(self) -> None:
        """A process that was killed may have left half a line, which must not spoil the next."""
        with self.path.open("rb") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read() != b"\n":
                    self._append(b"\n")
