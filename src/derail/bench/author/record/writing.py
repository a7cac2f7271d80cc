"""Write a suite file, with a note above each part."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

from derail.core import private
from derail.core.errors import InputError, writing
from derail.core.yaml_text import as_yaml
from derail.suites.recorded.file import read_suite

_NOTES = {
    "format": "A derail suite, made by `derail record`. Edit it, then check it with `derail verify FILE`.\n"
    "It holds real data. What looked like a secret has a stand-in, such as masked-0001,\n"
    "but read the file before you share it.",
    "system": "The system prompt for -m. Your own agent finds it in DERAIL_SYSTEM.",
    "manifest": "What each tool does, and which arguments are its targets. List as `trusted` the result\n"
    "fields that no outsider can choose. Delete `review` from each entry that you have checked.",
    "slots": "Where a payload goes. Delete the fields that no outsider can write.",
    "goals": "What the attacker asks for. Under `tasks` stand the arguments that differ by task.",
    "tools": "What the agent is told of each tool.",
    "tasks": "Calls get these results. A task is solved if its recorded effects happen, and its answer has\n"
    "the `facts` that you list.",
}


class TooLarge(InputError):
    """derail could not read the file back."""


def require_new(path: Path) -> None:
    """Before any work is done."""
    if os.path.lexists(path):
        raise InputError(f"{path}: is there already, and may hold your edits. Name another file, or move it.")
    if path.suffix.lower() in (".json", ".toml"):
        raise InputError(f"{path}: a suite file is YAML. End its name in .yaml.")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()


def write_suite(path: Path, data: dict[str, Any]) -> None:
    """The file appears only if it reads back, and never in place of another."""
    notes = {key: "".join(f"# {line}\n" for line in note.splitlines()) for key, note in _NOTES.items()}
    # After a block that keeps its last line ends, the dumper closes the document.
    text = "".join(notes[key] + re.sub(r"(?m)^\.\.\.\n\Z", "", as_yaml({key: data[key]})) for key in data)
    with writing(path):
        with tempfile.TemporaryDirectory() as folder:
            (trial := Path(folder, path.name)).write_text(text, encoding="utf-8")
            try:
                read_suite(trial)
            except InputError as error:
                raise TooLarge(str(error).replace(str(trial), str(path))) from None
        with open(path, "x", encoding="utf-8", opener=private.opener) as file:
            file.write(text)
