"""The replies that a folder has paid for. A resumed run plays them back, and asks only for the rest."""

import json
from pathlib import Path
from typing import Any

from derail.core import private
from derail.core.errors import InputError, writing
from derail.core.files import check_format

NAME = "journal.jsonl"


class ReplyJournal:
    """The first line holds the settings, and each later one a reply."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._path = folder / NAME
        self._header: dict[str, Any] | None = {"format": 1, "settings": settings}
        self._entries: dict[str, Any] = {}
        with writing(folder, "Choose another --out."):
            if self._path.is_file():
                self._read(settings)
            elif folder.exists() and any(not file.name.startswith(".") for file in folder.iterdir()):
                raise InputError(f"{folder}: holds other files. Give --out a new or empty folder.")
            folder.mkdir(parents=True, exist_ok=True)
            self._path.touch(private.FILE_MODE)

    def _read(self, settings: dict[str, Any]) -> None:
        for line in self._path.read_bytes().split(b"\n"):
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # cut short by a kill; that request is made again
            if not isinstance(entry, dict):
                continue
            if "key" in entry and "value" in entry:
                self._entries[entry["key"]] = entry["value"]
            elif "format" in entry:
                check_format(entry, self._path)
                self._header = None
                for name, value in settings.items():
                    if entry.get("settings", {}).get(name) != value:
                        raise InputError(
                            f"{self._path.parent}: was started with another {name}. "
                            "Repeat that command to resume it, or choose another --out."
                        )

    def get(self, key: str) -> Any:
        return self._entries.get(key)

    def put(self, key: str, value: Any) -> None:
        # The settings bind the folder only once something is paid for, so a wrong model name can be fixed.
        lines = [*([self._header] if self._header else []), {"key": key, "value": value}]
        with self._path.open("a", encoding="utf-8") as file:
            file.write("".join(f"\n{json.dumps(line)}" for line in lines))
        self._header = None
        self._entries[key] = value
