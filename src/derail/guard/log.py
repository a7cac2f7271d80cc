"""The guard's log: one JSON line for each session, later user message and call."""

import json
import logging
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from derail.core import private
from derail.core.credentials import MASK, mask, named_secrets
from derail.core.errors import InputError
from derail.core.masking import Secrets

FORMAT = 1
KIND = "derail.guard"  # on every line, so that a reader can tell any part of a log by its content
_CONTENT = ("prompt", "text", "arguments", "result", "reason", "questions", "notes")
_FREE_TEXT = (*_CONTENT, "tools")
_SHORTEST_QUOTED = 6  # a shorter value, such as "none", is likely to be an ordinary word too


class Log:
    """Each line is one write to a file opened for it, so processes can share a log, and it can be rotated."""

    def __init__(self, path: str | Path, *, content: bool = True, secrets: Iterable[str] = ()) -> None:
        self.path = Path(path).expanduser().absolute()
        self._content = content
        self._secrets = Secrets(secrets, mark=MASK)
        try:
            self._append(b"")
            if self.path.is_file():
                self._end_line()
        except OSError as error:
            raise InputError(
                f"{path}: cannot write the log there ({error.strerror}). Name another file."
            ) from None

    def write(self, event: str, session: str, **fields: Any) -> None:
        """A full disk is reported, and does not undo a call that has already run."""
        kept = {name: it for name, it in fields.items() if self._content or name not in _CONTENT}
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        head = {"format": FORMAT, "log": KIND, "event": event, "time": now, "session": session}
        try:
            named = named_secrets([kept.get("arguments"), kept.get("result")])
            quoted = Secrets((it for it in named if len(it) >= _SHORTEST_QUOTED), mark=MASK)
            for secrets in filter(None, [self._secrets, quoted]):
                kept |= {name: secrets.mask_json(kept[name]) for name in _FREE_TEXT if name in kept}
            self._append(json.dumps(head | mask(kept)).encode() + b"\n")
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
