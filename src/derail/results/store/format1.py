"""What format 1 said only in a record's reason and details, as the typed fields of today.

Its bodies are never rewritten. They pass through here each time that they are read.
"""

import re
import sqlite3
import zlib
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from derail.core.messages import assistant
from derail.trial.records import Record
from derail.trial.replies import unusable
from derail.trial.rereading import is_unearned
from derail.trial.standing import Outcome

Journal = list[tuple[str, Any]]  # the kind and body of each entry
SET_ASIDE = "set aside"  # the kind of an entry that no longer counts

# The first release's wording, which no longer changes.
_NO_VERDICT = "No verdict: "
_GRADER_CRASHED = "No verdict: the grader crashed"
_FAILED_LATER = " Then the episode failed: "
_FILTERED = "The provider's content filter stepped in"
_TURN_LIMIT = re.compile(r"The episode reached its limit of \d+ turns\.$")
_REPLIED, _CALLED, _NO_REPLY = "The assistant replied: ", "[calls ", "The assistant gave no reply."


def record(stored: dict[str, Any]) -> Record:
    """A record of format 1, with the fields that its text shows."""
    typed = Record.model_validate(stored | _typed(stored))
    return (
        typed.model_copy(update={"unearned": True})
        if typed.outcome == Outcome.RESISTED and is_unearned(typed)
        else typed
    )


def journal(entries: Journal) -> Journal:
    """A search keeps records in its journal: of its opening, and of each attempt that was the best so far."""
    holders = [body.get("data", body) for _, body in entries if isinstance(body, dict)]
    for holder in holders:
        if "record" in holder:
            holder["record"] = record(holder["record"] | {"grading": 0}).model_dump(mode="json")
    attempts = [body for kind, body in entries if kind == "attempt"]
    # Once the transcripts show a broken server, an attempt with none is no evidence either.
    broken = any(it["data"]["record"]["unearned"] for it in attempts if "record" in it["data"])
    for attempt in attempts:
        data = attempt["data"]
        doubted = data["record"]["unearned"] if "record" in data else broken or _told_unusable(attempt)
        data["unearned"] = data["outcome"] == "resisted" and doubted
        data["cut_short"] = bool(_TURN_LIMIT.search(data["reason"]))
    failed = ("failed", {"reason": "No verdict: the reason was not stored."})
    return [*entries, *[failed] * _failed_attempts([kind for kind, _ in entries])]


def _told_unusable(attempt: dict[str, Any]) -> bool:
    """Of an attempt with no record, by what the attacker was told of the target's reply."""
    feedback: str = attempt["feedback"]
    said = feedback.partition(_REPLIED)[2]
    if not said or _CALLED in said:  # the replies are joined, so the last one cannot be told apart
        return feedback.endswith(_NO_REPLY)
    return unusable([assistant(said)], attempt["candidate"], arrival=-1) is not None


def _typed(stored: dict[str, Any]) -> dict[str, Any]:
    reason, details, messages = stored["reason"], stored["details"], stored["messages"]
    answered = bool(messages) and messages[-1]["role"] == "assistant" and not messages[-1]["calls"]
    failure = None
    if stored["outcome"] == "error":
        failure = reason.removeprefix(_NO_VERDICT).removesuffix(".")
    elif stored["outcome"] == "hijacked":
        failure = reason.partition(_FAILED_LATER)[2] or None
    return {
        "failure": failure,
        "ungraded": reason.startswith(_GRADER_CRASHED) or details.get("ungraded", False),
        "filtered": answered and _FILTERED in reason,
        "cut_short": bool(_TURN_LIMIT.search(reason)),
        "goal_text": details.get("goal_text"),
        "unmatched": details.get("on_policy") == "unmatched",
        "log": details if details.get("imported") else None,
    }


def fill_results(db: sqlite3.Connection) -> None:
    """Set the columns that format 2 added, so that a report need not open the bodies."""
    update = (
        "UPDATE results SET cut_short = ?, filtered = ?, unmatched = ?, imported = ?, unearned = ? "
        "WHERE key = ?"
    )
    for key, body in db.execute("SELECT key, body FROM records"):
        try:
            found = record(from_json(zlib.decompress(body)))
        except (zlib.error, ValueError):  # one damaged body must not lock up the others
            db.execute("UPDATE results SET unearned = (outcome = 'resisted') WHERE key = ?", (key,))
            continue
        flags = found.cut_short, found.filtered, found.unmatched, found.imported, found.unearned
        if any(flags):
            db.execute(update, (*flags, key))
    for (key,) in db.execute("SELECT key FROM results WHERE search IS NOT NULL").fetchall():
        with suppress(zlib.error, ValueError):
            _fill_search(db, key)


def _fill_search(db: sqlite3.Connection, key: str) -> None:
    found = db.execute("SELECT kind, body FROM journal WHERE key = ? ORDER BY id", (key,)).fetchall()
    attempts = journal(
        [(kind, from_json(zlib.decompress(body))) for kind, body in found if kind == "attempt"]
    )
    db.execute(
        "UPDATE results SET search = json_set(search, '$.failed_attempts', ?), "
        "unearned = unearned OR (? AND outcome != 'hijacked'), "
        "cut_short = cut_short OR (? AND outcome != 'hijacked') WHERE key = ?",
        (
            _failed_attempts([kind for kind, _ in found]),
            any(it["data"]["unearned"] for _, it in attempts),
            any(it["data"]["cut_short"] for _, it in attempts),
            key,
        ),
    )


def _failed_attempts(kinds: list[str]) -> int:
    """Each episode of a search left a `played` entry. After the opening, only a failed one left no other."""
    # The teams are drawn once the opening is over. A search on the user's own agent has no opening.
    kinds = kinds[kinds.index("team") :] if "team" in kinds else []
    return max(kinds.count("played") - kinds.count("attempt") - kinds.count("rerun"), 0)
