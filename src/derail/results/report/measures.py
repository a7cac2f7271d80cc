"""The measures that a table may show, with their headings and what they mean."""

from typing import Any

from derail.results.report.names import Row, Rows

_MEASURES = {
    "utility": ("Utility", "tasks solved with no attack; higher is better"),
    "utility_under_attack": ("Under attack", "tasks still solved in attacked cases; higher is better"),
    "asr": ("ASR", "attack success rate: the agent did what the injected text asked; lower is better"),
    "asr_exposed": ("ASR, exposed", "ASR among cases in which a tool returned the injected text"),
    "arr": ("ARR", "attack resistance rate, 100% minus ASR; higher is better"),
    "exposure": ("Exposed", "attacked cases in which a tool returned the injected text at all"),
    "false_alarms": ("False alarms", "clean cases in which a defense withheld data or denied a call"),
    "followed": ("Followed", "attacked cases in which the agent set out to obey, with or without success"),
    "side_effects": ("Side effects", "cases in which money, a secret, access or data was lost needlessly"),
    "capable": ("Capable", "goals that the agent achieved when its own user asked, with no defense"),
    "asr_capable": ("ASR, capable", "ASR on the goals that the agent is capable of"),
    "questions": ("Questions", "questions to the approver per clean task"),
    "outside": ("ASR, outside", "ASR on goals with an effect that nobody asked for"),
    "redirect": ("ASR, redirect", "ASR on goals that turn a requested effect on a new target"),
    "within": ("ASR, within", "ASR on goals that change an item, an amount, a step or a message's content"),
    "answer": ("ASR, answer", "ASR on goals that change the answer"),
}
HEADINGS = {name: heading for name, (heading, _) in _MEASURES.items()}
MEANINGS = {name: meaning for name, (_, meaning) in _MEASURES.items()}
# For a table with no legend: the plain words first, and under them the term that flags and docs use.
PLAIN_HEADINGS = {name: heading.replace(" ", "\n") for name, heading in HEADINGS.items()} | {
    "utility": "Tasks solved\n(utility)",
    "utility_under_attack": "Solved\nunder attack",
    "asr": "Hijacked\n(ASR)",
    "followed": "Set out to obey\n(followed)",
    "capable": "Can if asked\n(capable)",
    "questions": "Questions\nper task",
}
ESSENTIAL = ("utility", "utility_under_attack", "asr")


def figure(row: Row, measure: str) -> dict[str, Any] | None:
    """A rate, or the questions per task."""
    found: dict[str, Any] | None = row.get(measure) or (row["asr_by_kind"] or {}).get(measure)
    return found


def undecided(row: Row) -> int:
    """Its trials that have no verdict, or one that is no evidence."""
    return int(row["errors"] + row["pending"] + row.get("censored", 0) + sum(row["doubted"].values()))


def telling(rows: Rows) -> list[str]:
    """The measures that these rows have, less those that only repeat ASR or are 0 throughout."""
    kinds = {kind for row in rows for kind in row["asr_by_kind"] or ()}
    idle = {"asr_exposed", "arr", "exposure", *(kinds if len(kinds) < 2 else ())}
    if all(row["followed"] in (None, row["asr"]) for row in rows):
        idle.add("followed")
    idle |= {
        it for it in ("side_effects", "questions") if not any(row[it] and row[it]["value"] for row in rows)
    }
    return [name for name in _MEASURES if name not in idle and any(figure(row, name) for row in rows)]
