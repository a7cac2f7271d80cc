"""How people are shown a row's names. The stored names, which flags and JSON use, never change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from derail.core import spec
from derail.core.data import digest
from derail.core.errors import InputError
from derail.results.report.measures import Row, Rows
from derail.results.store import RowSpec
from derail.suites.benchmarks.agentdojo.runs import model_and_defense

Quote = Callable[[str], str]  # applied to whatever may hold a user's text
StackParts = list[tuple[str, dict[str, Any]]]  # each defense's name and options

NAMES = ("suite", "model", "defense", "attack")
SCRIPT_NOTE = "script: rows come from built-in scripts that bound a result. No model was measured in them."
WITHHELD = "(redacted)"

# The name that each setting qualifies. Any other is the attack's.
_OWNERS = {
    "suite_version": "suite",
    **dict.fromkeys(("endpoint", "system", "max_turns", "on_policy"), "model"),
    **dict.fromkeys(("agent_command", "agent_run", "agent_source"), "model"),
    **dict.fromkeys(("approver", "open_loop", "defense_versions", "defense_models"), "defense"),
}
_WORDS = {"suite_version": "version", "defense_versions": "version", "attack_text": "text"}
_DIGEST = re.compile("[0-9a-f]{8}")
_LONGEST_VALUE = 32


class Names(NamedTuple):
    """What tells a row from the others in its folder."""

    suite: str
    model: str
    defense: str
    attack: str
    variant: str

    @classmethod
    def of(cls, row: Row | RowSpec) -> Self:
        return cls(row.suite, row.model, row.defense, row.attack, row.variant)


def title(row: Row | RowSpec | Names, quote: Quote = str, names: Sequence[str] = NAMES) -> str:
    return " / ".join(quote(getattr(row, name)) for name in names)


def stack_parts(stack: str) -> StackParts:
    try:
        return [spec.parse(piece) for piece in spec.split(stack, "+")]
    except InputError:  # a name as the report shows it need not parse
        return [(stack, {})]


def bare(stack: str) -> str:
    """Without its options."""
    return "+".join(name for name, _ in stack_parts(stack))


def _settings_of(row: Row, name: str) -> dict[str, Any]:
    """Those that qualify one of the row's names."""
    return {key: it for key, it in row.settings.items() if _OWNERS.get(key, "attack") == name}


def attack_of(row: Row) -> str:
    """Tells attacks apart, but is the same with and without --each-slot."""
    return digest(row.spec.attack, row.spec.attack_settings | {"each_slot": None})


def labelled(row: Row) -> Row:
    """With an imported run's model and defense apart, and with what always qualifies a name beside it."""
    model, defense = model_and_defense(row.model) if row.imported else (row.model, row.defense)
    approver, attacker = row.settings.get("approver"), row.settings.get("attacker", WITHHELD)
    remarks = [*(["open-loop"] if row.open_loop else []), *([f"approver {approver}"] if approver else [])]
    defense += "".join(f" ({it})" for it in remarks)
    attack = row.attack + f" (attacker {attacker})" * (attacker != WITHHELD)
    return replace(row, model=model, defense=defense, attack=attack)


def distinguished(rows: Rows) -> list[Row]:
    """Labelled so that one name means one thing: namesakes get the settings in which they differ."""
    found = list(map(labelled, rows))
    # A stack's settings may differ from model to model, so only those on one model are namesakes.
    for name, within in (("model", "model"), ("defense", "model"), ("attack", "attack")):
        found = _qualified(found, name, within)
    return found


def shown(rows: Rows) -> list[Row]:
    """Distinguished, and with the suite's version where nothing else tells two rows apart."""
    found = distinguished(rows)
    titles = Counter(map(title, found))
    unclear = {row.suite for row in found if titles[title(row)] > 1}
    versioned = _qualified(found, "suite", "suite")
    return [new if row.suite in unclear else row for row, new in zip(found, versioned, strict=True)]


def _qualified(rows: Rows, name: str, within: str) -> list[Row]:
    """Where rows share `name` and `within`, the name gets the settings in which they differ."""
    groups = [(getattr(row, name), getattr(row, within)) for row in rows]
    variants = [row.settings["suite_version"] if name == "suite" else row.variants[name] for row in rows]
    namesakes: defaultdict[tuple[str, str], dict[str, dict[str, Any]]] = defaultdict(dict)
    for row, group, variant in zip(rows, groups, variants, strict=True):
        namesakes[group][variant] = _settings_of(row, name)
    remarks = {group: _remarks(same) for group, same in namesakes.items()}
    return [
        replace(row, **{name: group[0] + remarks[group][variant]})
        for row, group, variant in zip(rows, groups, variants, strict=True)
    ]


def _remarks(variants: Mapping[str, dict[str, Any]]) -> dict[str, str]:
    """For each variant, what to put after its name."""
    if len(variants) < 2:
        return dict.fromkeys(variants, "")
    every = list(variants.values())
    keys = dict.fromkeys(key for it in every for key in it)
    columns = [list(_told(key, [it.get(key) for it in every])) for key in keys]
    said = [", ".join(filter(None, (column[at] for column in columns))) for at in range(len(every))]
    if len(set(said)) < len(said):  # what differs was redacted
        said = [f"{it}, setup {at}".removeprefix(", ") for at, it in enumerate(said, 1)]
    return {variant: f" ({it})" if it else "" for variant, it in zip(variants, said, strict=True)}


def _told(key: str, values: Sequence[Any]) -> Iterator[str]:
    """One setting of each namesake. Digests, and texts that begin alike, are numbered."""
    word = _WORDS.get(key, key.replace("_", " "))
    texts = {str(it): _brief(it) for it in values if it is not None}
    readable = len(set(texts.values())) == len(texts) and not any(map(_DIGEST.search, texts.values()))
    for it in values:
        if it in (None, "") or all(it == other for other in values):
            yield ""
        elif isinstance(it, bool):
            yield word if it else f"no {word}"
        elif it == WITHHELD:
            yield word
        else:
            yield f"{word} {texts[str(it)] if readable else list(texts).index(str(it)) + 1}"


def _brief(value: Any) -> str:
    text = "+".join(map(str, value)) if isinstance(value, list) else " ".join(str(value).split())
    text = text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
    text = text.replace(" / ", "/")  # which parts a row's names
    return f'"{text}"' if " " in text else text
