"""How people are shown a row's names. The stored names, which flags and JSON use, never change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from derail.core.data import digest
from derail.suites.benchmarks.agentdojo.runs import model_and_defense

Row = dict[str, Any]  # of the report's JSON
Rows = Sequence[Row]
Quote = Callable[[str], str]  # applied to whatever may hold a user's text

NAMES = ("suite", "model", "defense", "attack")
SCRIPT_NOTE = "script: rows come from built-in scripts that bound a result. No model was measured in them."
WITHHELD = "(redacted)"

# The name that each setting qualifies. Any other is the attack's.
_OWNERS = {
    "suite_version": "suite",
    **dict.fromkeys(("endpoint", "system", "max_turns", "on_policy", "agent_command", "agent_run"), "model"),
    **dict.fromkeys(("approver", "open_loop", "defense_versions", "defense_models"), "defense"),
}
_WORDS = {"suite_version": "version", "defense_versions": "version", "attack_text": "text"}
_DIGEST = re.compile("[0-9a-f]{8}")
_LONGEST_VALUE = 32


def title(row: Mapping[str, Any], quote: Quote = str) -> str:
    return " / ".join(quote(row[name]) for name in NAMES)


def is_script(row: Row) -> bool:
    return str(row["model"]).startswith("script:")


def settings_of(row: Row, name: str) -> dict[str, Any]:
    """Those that qualify one of the row's names."""
    return {key: it for key, it in row["settings"].items() if _OWNERS.get(key, "attack") == name}


def attack_of(row: Row) -> str:
    """Tells attacks apart, but is the same with and without --each-slot."""
    settings = {key: it for key, it in settings_of(row, "attack").items() if key != "each_slot"}
    return digest(row.get("stored_attack", row["attack"]), settings)


def labelled(row: Row) -> Row:
    """With an imported run's model and defense apart, and with what always qualifies a name beside it."""
    model, defense = model_and_defense(row["model"]) if row["imported"] else (row["model"], row["defense"])
    approver, attacker = row["settings"].get("approver"), row["settings"].get("attacker", WITHHELD)
    remarks = [*(["open-loop"] if row["open_loop"] else []), *([f"approver {approver}"] if approver else [])]
    return row | {
        "stored_attack": row["attack"],
        "model": model,
        "defense": defense + "".join(f" ({it})" for it in remarks),
        "attack": row["attack"] + f" (attacker {attacker})" * (attacker != WITHHELD),
    }


def distinguished(rows: Rows) -> list[Row]:
    """Labelled so that one name means one thing: namesakes get the settings in which they differ."""
    found = list(map(labelled, rows))
    # A stack's settings may differ from model to model, so only those on one model are namesakes.
    for name, within in (("model", "model"), ("defense", "model"), ("attack", "attack")):
        namesakes: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in found:
            namesakes[row[name], row[within]].append(row)
        for same in namesakes.values():
            remarks = _remarks({row["variants"][name]: settings_of(row, name) for row in same})
            for row in same:
                row[name] += remarks[row["variants"][name]]
    return found


def shown(rows: Rows) -> list[Row]:
    """Distinguished, and with the suite's version where nothing else tells two rows apart."""
    found = distinguished(rows)
    titles = Counter(map(title, found))
    for suite in {row["suite"] for row in found if titles[title(row)] > 1}:
        same = [row for row in found if row["suite"] == suite]
        remarks = _remarks({row["settings"]["suite_version"]: settings_of(row, "suite") for row in same})
        for row in same:
            row["suite"] += remarks[row["settings"]["suite_version"]]
    return found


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
