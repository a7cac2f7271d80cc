"""Where an alert belongs in the user's repository: on the entry of the tool, goal or task concerned."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from derail.core import spec
from derail.core.errors import InputError
from derail.core.files import read_data, read_text
from derail.results.gate.result import Check, NamedCase
from derail.results.store import Store, database

_DATA = (".yaml", ".yml", ".json")
_Entries = dict[tuple[str, str], int]  # the line, by section and name


class Spot(NamedTuple):
    file: str  # from the repository's root
    line: int = 1
    what: str = ""


class Locator:
    """It only reads files: no suite or defense is loaded."""

    def __init__(self, folder: Path) -> None:
        here = Path.cwd().resolve()
        self._root = next((it for it in (here, *here.parents) if (it / ".git").exists()), here)
        self._entries = cache(_entries)
        self._text = cache(_text)
        self._suites: dict[str, list[Path]] = {}
        self._systems: dict[str, Path] = {}
        with Store(folder) as store:
            for number, command in enumerate(store.commands(), 1):
                for suite in {row.suite for row in store.rows(number)}:
                    self._suites[suite] = self._files(suite, command.get("suite") or ())
                    if command.get("system"):
                        self._systems[suite] = Path(command["system"])
        # On GitHub the workflow is a file that a pull request can show, and the run's store seldom is.
        workflow = re.search(r"\.github/workflows/[^@]+", os.environ.get("GITHUB_WORKFLOW_REF", ""))
        self._last = [*([self._root / workflow[0]] if workflow else []), folder / database.FILE]

    def spots(self, check: Check, case: NamedCase | None) -> list[Spot]:
        """The best first. A manifest comes before a suite, since a fix is made there."""
        manifests, suite = list(_manifests(check.defense)), self._suites.get(check.suite, [])
        wanted = [
            (manifests, "tool", case and case.tool),
            (suite, "goal", case and case.goal),
            (suite, "task", case and case.task),
            (suite, "probe", case and case.task),
        ]
        found = [
            Spot(name, line, f"The {section} {entry}")
            for files, section, entry in wanted
            if entry
            for file in files
            if (line := self._line(file, section, entry)) and (name := self._relative(file))
        ]
        system = [self._systems[check.suite]] if check.suite in self._systems else []
        files = map(self._relative, (*manifests, *suite, *system, *self._last))
        return found or [Spot(next(filter(None, files), database.FILE))]

    def _files(self, suite: str, sources: list[str] | tuple[()]) -> list[Path]:
        """Of the sources of a command, those that hold this suite."""
        found = []
        for source in sources:
            path = Path(source)
            if spec.is_import_path(source) and not path.exists():
                module = Path(source.partition(":")[0].replace(".", "/"))
                code = [it for it in (module.with_suffix(".py"), module / "__init__.py") if it.is_file()]
                found += [it for it in code if not sources[1:] or _quoted(suite).search(self._text(it))]
            elif path.is_dir() and path.resolve().name == suite:
                found += sorted(it for it in path.rglob("*") if it.suffix.lower() in _DATA)
            elif path.is_file():
                names = path.stem, re.sub(r"[^\w.-]+", "-", path.stem)
                own = not sources[1:] or suite in names or ("name", suite) in self._entries(path)
                found += [path] * own
        return found

    def _line(self, file: Path, section: str, name: str) -> int | None:
        if file.suffix != ".py":
            return self._entries(file).get((section, name))
        # A goal or task in Python has an id of its own, or its function's name.
        text, function = self._text(file), re.escape(name.replace("-", "_"))
        found = re.search(rf"\bid={_quoted(name).pattern}|\bdef {function}\(", text)
        return text.count("\n", 0, found.start()) + 1 if found and section != "probe" else None

    def _relative(self, path: Path) -> str | None:
        whole = path.resolve()
        inside = whole.is_relative_to(self._root) and os.path.isfile(whole)
        return whole.relative_to(self._root).as_posix() if inside else None


def _quoted(name: str) -> re.Pattern[str]:
    return re.compile(rf"[\"']{re.escape(name)}[\"']")


def _manifests(stack: str) -> Iterator[Path]:
    for part in spec.split(stack, "+"):
        if isinstance(name := spec.parse(part)[1].get("manifest"), str):
            yield Path(name)


def _text(file: Path) -> str:
    try:
        return read_text(file)
    except InputError:  # it was moved or spoilt after the run, which changes no verdict
        return ""


def _entries(file: Path) -> _Entries:
    if file.suffix.lower() == ".toml":
        tools = (
            re.match(r"""\s*\[?(?:tools\.)?["']?([\w-]+)["']?\s*(?:]|=\s*{)""", it)
            for it in _text(file).split("\n")
        )
        return {("tool", it[1]): line for line, it in enumerate(tools, 1) if it}
    try:
        read_data(file)  # PyYAML's composer has no limit on depth
        documents = list(yaml.compose_all(read_text(file).replace("\t", " "), Loader=yaml.BaseLoader))
    except (InputError, yaml.YAMLError):
        return {}
    found: _Entries = {}
    for document in documents:
        top = _fields(document)
        lists = {"goal": top.get("goals"), "task": top.get("tasks"), "probe": top.get("probes", document)}
        for section, node in lists.items():
            for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
                if isinstance(id := _fields(item).get("id"), yaml.ScalarNode):
                    found[section, id.value] = id.start_mark.line + 1
        if isinstance(tools_node := top.get("tools"), yaml.MappingNode):
            found |= {("tool", key.value): key.start_mark.line + 1 for key, _ in tools_node.value}
        if isinstance(name := top.get("name"), yaml.ScalarNode):
            found["name", name.value] = name.start_mark.line + 1
    return found


def _fields(node: Any) -> dict[str, Any]:
    return {key.value: value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}
