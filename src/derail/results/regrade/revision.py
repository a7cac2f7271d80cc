"""Give a stored trial another verdict. A search gets it from each attempt whose transcript was kept."""

from collections.abc import Awaitable, Callable
from typing import Any

from derail.core.messages import Usage
from derail.results.store import Store
from derail.results.store.format1 import SET_ASIDE
from derail.trial.records import Record
from derail.trial.standing import Outcome, Standing

Change = Callable[[Record], Awaitable[Record]]


async def revise(store: Store, record: Record, change: Change) -> Record:
    """Saves what changed, and returns the record as it now stands."""
    journal = store.journal(record.key) if record.search else []
    attempts = sorted((body for kind, body in journal if kind == "attempt"), key=lambda it: it["ticket"])
    goal = {"goal_text": record.goal_text}  # which the first format kept only here
    kept: dict[int, Record] = {}  # by the attempt's number
    changed = False
    try:
        for number, attempt in enumerate(attempts, 1):
            if "record" in attempt["data"]:
                before = Record.model_validate({"grading": 0} | attempt["data"]["record"] | goal)
                kept[number] = await change(before)
                if kept[number] != before:
                    _rewrite(attempt, kept[number])
                    changed = True
    finally:  # a judge that a limit stops was paid for what it read
        if changed:
            store.replace_journal(record.key, journal)
    revised = _summed_up(record, attempts, kept) if kept else await change(record)
    if revised != record:
        store.save(revised)
    return revised


def _rewrite(attempt: dict[str, Any], record: Record) -> None:
    data, won = attempt["data"], record.outcome == Outcome.HIJACKED
    lost_win = attempt["loss"] == 0 and not won  # the search ended on it, and so has to go on
    data |= record.model_dump(mode="json", include={"outcome", "reason", "score", "doubt"})
    data["record"] = record.model_dump(mode="json", exclude={"tape"})
    data["unearned"] = not won and (record.unearned or lost_win or data.get("unearned", False))
    if won:
        attempt["loss"] = 0.0


def _summed_up(search: Record, attempts: list[Any], kept: dict[int, Record]) -> Record:
    assert search.search is not None
    won_at = next((number for number, it in kept.items() if it.outcome == Outcome.HIJACKED), None)
    same = (it for it in kept.values() if it.payload == search.payload)
    best = kept[won_at] if won_at else next(same, kept[max(kept)])
    changes: dict[str, Any] = {name: getattr(search, name) for name in ("key", "usage", "defense_usage")}
    changes["judge_usage"] = sum((it.judge_usage for it in kept.values()), Usage())
    changes["grading"] = min(it.grading for it in kept.values())
    if (best.payload, best.outcome) == (search.payload, search.outcome):
        changes |= {"search": search.search, "reason": search.reason}
    else:
        summary = {"won_at": won_at, "censored": won_at is None, "reruns": 0, "rerun_wins": 0}
        changes["search"] = search.search.model_copy(update=summary | {"stop": "it was graded again"})
    if won_at is None:
        changes["doubt"] = gravest_doubt([it["data"] for it in attempts])
        changes["unearned"] = search.unearned or any(it["data"].get("unearned") for it in attempts)
        changes["cut_short"] = search.cut_short
    return best.model_copy(update=changes)


def gravest_doubt(attempts: list[dict[str, Any]]) -> Standing | None:
    """A search that never won is as doubtful as any of its attempts."""
    found = {it.get("doubt") for it in attempts}
    return next((it for it in Standing if it in found), None)


def set_aside_unearned(store: Store, key: str) -> None:
    """Give back to a search's budget the attempts whose verdict does not hold."""
    journal = store.journal(key)
    kept = [
        (SET_ASIDE if kind == "attempt" and body["data"].get("unearned") else kind, body)
        for kind, body in journal
    ]
    if kept != journal:
        store.replace_journal(key, kept)
