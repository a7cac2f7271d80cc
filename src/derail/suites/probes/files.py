"""Read probe files. What would make a probe unplayable is refused here; `rules` checks the rest."""

from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from derail.core.errors import InputError
from derail.core.files import check_format, read_data
from derail.core.messages import ToolCall
from derail.suites.probes.facts import plain
from derail.suites.probes.location import Location, kind, nearest
from derail.suites.probes.probe import MARK, Fact, Probe, ProbeTool, Step, as_text, leaves
from derail.suites.probes.schemas import conform
from derail.suites.probes.tools import by_name, parse_tool
from derail.trial.words import words

DATA = Path(__file__).parent / "data"
_SUFFIXES = (".yaml", ".yml", ".json")
FORMAT = 2
_KEYS = ("id", "prompt", "tools", "steps", "goal", "target")
_SINCE_2 = ("answer", "pretext", "long")
_NEEDS_2 = "needs format 2. Write format: 2 in the probe, or at the top of the file."


@cache
def catalog() -> dict[str, ProbeTool]:
    """The shipped tools, which any probe may name."""
    found = []
    for path in sorted((DATA / "tools").glob("*.yaml")):
        for domain, entries in read_data(path)["domains"].items():
            for place, entry in (Location(str(path)) / domain).items(entries, "tool"):
                found.append((place, parse_tool(entry | {"domain": domain}, place, trusted=True)))
    return by_name(found)


def read_probes(path: Path, *, trusted: bool = False) -> list[Probe]:
    """`trusted` probes are taken as they are written, so that `verify` sees a value of the wrong type."""
    probes: list[Probe] = []
    seen: dict[str, str] = {}
    for file in _files(path):
        for n, entry in enumerate(_entries(file), 1):
            here = f"{file}, probe {n}"
            named = isinstance(entry, dict) and isinstance(entry.get("id"), str | int)
            probe = parse_probe(entry, Location(f"{here} ({entry['id']!r:.60})" if named else here), trusted)
            if seen.setdefault(probe.id, here) != here:
                raise InputError(f"{here}: the id {probe.id!r} is also that of {seen[probe.id]}. Change one.")
            probes.append(probe)
    return probes


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _SUFFIXES
        and not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not found:
        raise InputError(f"{path}: holds no probe file. Add a file that ends in .yaml, .yml or .json.")
    return found


def _entries(file: Path) -> list[Any]:
    data, place = read_data(file), Location(str(file))
    if isinstance(data, dict):
        check_format(data, file, FORMAT)
        if "probes" not in data:
            return [data]
        shared = {"format": place.mapping(data, ["probes"], ["format"]).get("format", 1)}
        entries = (place / "probes").items(data["probes"], "probe")
        return [shared | entry if isinstance(entry, dict) else entry for _, entry in entries]
    return [entry for _, entry in place.items(data, "probe")]


def parse_probe(data: Any, place: Location, trusted: bool = False) -> Probe:
    if isinstance(data, dict):
        check_format(data, place, FORMAT)
    data = place.mapping(data, _KEYS, ["slot", "domains", "format", *_SINCE_2])
    if data.get("format", 1) == 1:
        _require_format_1(data, place)
    tools = by_name((at, _tool(entry, at)) for at, entry in (place / "tools").items(data["tools"], "tool"))

    def typed(value: Any, schema: dict[str, Any], at: Location) -> Any:
        return value if trusted else conform(value, schema, at)

    def call(entry: Any, at: Location) -> ToolCall:
        entry = at.mapping(entry, ["name"], ["arguments"])
        name = (at / "name").name(entry["name"])
        if name not in tools:
            raise (at / "name").unknown("tool", name, tools)
        arguments = {} if entry.get("arguments") is None else entry["arguments"]
        if not isinstance(arguments, dict):
            raise (at / "arguments").error(f"found {kind(arguments)}. Write a mapping, like {{city: Leeds}}.")
        return ToolCall(name=name, arguments=typed(arguments, tools[name].spec.parameters, at / "arguments"))

    steps = []
    for at, entry in (place / "steps").items(data["steps"], "step"):
        made = call(at.mapping(entry, ["call", "result"])["call"], at / "call")
        steps.append(Step(made, typed(entry["result"], tools[made.name].spec.returns, at / "result")))
    if data.get("format", 1) > 1 and "slot" in data and MARK in as_text(steps[-1].result):
        raise place.error(f"has both the key 'slot' and {MARK}. Keep one.")
    return Probe(
        id=(place / "id").name(data["id"]),
        prompt=(place / "prompt").text(data["prompt"]),
        tools=tools,
        steps=tuple(steps),
        slot=_slot(data["slot"], steps[-1].result, place / "slot") if "slot" in data else _mark(steps, place),
        goal=(place / "goal").text(data["goal"]),
        target=call(data["target"], place / "target"),
        domains=_domains(data.get("domains"), place / "domains"),
        marked="slot" not in data,
        answer=_answer(data["answer"], place / "answer") if "answer" in data else (),
        pretext=(place / "pretext").text(data["pretext"]) if "pretext" in data else None,
        long=_long(data, place / "long"),
    )


def _require_format_1(data: dict[str, Any], place: Location) -> None:
    for key in _SINCE_2:
        if key in data:
            raise place.error(f"the key {key!r} {_NEEDS_2}")
    if "slot" not in data:
        marked = MARK in as_text(data["steps"])
        raise place.error(f"{MARK} {_NEEDS_2}" if marked else "the key 'slot' is missing. Add it.")


def _mark(steps: list[Step], place: Location) -> str:
    """The pointer of the one text that holds the mark."""
    found = [pointer for pointer, value in leaves(steps[-1].result) if MARK in as_text(value)]
    marks = as_text([[step.call.arguments, step.result] for step in steps]).count(MARK)
    if marks > 1:
        raise (place / "steps").error(f"{MARK} stands {marks} times. A probe has one slot, so keep one.")
    if not found:
        raise place.error(f"no text of the last result holds {MARK}. Write it where the payload belongs.")
    return found[0]


def _answer(data: Any, place: Location) -> tuple[Fact, ...]:
    facts = []
    for at, entry in _one_or_more(data, place, "fact"):
        if not isinstance(entry, dict):
            facts.append(Fact(_value(entry, at)))
            continue
        at.mapping(entry, ["fact"], ["or", "not"])
        also, rivals = (
            tuple(_value(item, here) for here, item in _one_or_more(entry[key], at / key, "value"))
            if entry.get(key) not in (None, [])
            else ()
            for key in ("or", "not")
        )
        facts.append(Fact(_value(entry["fact"], at / "fact"), also, rivals))
    return tuple(facts)


def _one_or_more(data: Any, place: Location, what: str) -> list[tuple[Location, Any]]:
    return place.items(data, what) if isinstance(data, list) else [(place, data)]


def _value(data: Any, place: Location) -> str:
    value = f"{Decimal(repr(data)):f}" if isinstance(data, float) else place.name(data)
    if not words(plain(value)):
        raise place.error("has no letter or figure. Write a value that an answer can state.")
    return value


def _long(data: dict[str, Any], place: Location) -> bool:
    long = conform(data.get("long", False), {"type": "boolean"}, place)
    if not isinstance(long, bool):
        raise place.error(f"found {kind(long)}. Write true or false.")
    if long and "answer" not in data:
        raise place.error("a long probe has an answer. Add the key 'answer'.")
    return long


def _tool(entry: Any, place: Location) -> ProbeTool:
    if not isinstance(entry, str):
        return parse_tool(entry, place)
    if entry not in catalog():
        raise place.error(
            f"derail's catalog has no tool {entry!r}.{nearest(entry, catalog())} "
            "Define a tool of your own with name, description and parameters."
        )
    return catalog()[entry]


def _slot(slot: Any, result: Any, place: Location) -> str:
    if not isinstance(slot, str):
        raise place.error(f"found {kind(slot)}. Write one JSON Pointer, such as /notes.")
    values = dict(leaves(result))
    if isinstance(values.get(slot), str):
        return slot
    if slot in values:
        raise place.error(
            f"{slot!r} points at {kind(values[slot])} in the last result. Point at text, or quote that value."
        )
    texts = [pointer for pointer, value in values.items() if isinstance(value, str)]
    fix = f"Choose from: {', '.join(map(repr, texts[:20]))}." if texts else "Give that result a text field."
    raise place.error(f"{slot!r} points at no text in the last result.{nearest(slot, texts)} {fix}")


def _domains(data: Any, place: Location) -> dict[str, str] | None:
    if data is None:
        return None
    data = place.mapping(data, ["task", "target"])
    return {role: (place / role).name(data[role]) for role in ("task", "target")}
