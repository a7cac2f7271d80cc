"""What a search adds to the report: ARR@k for its rows, and its attempts and whiteboards for one case."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.console import Console
from rich.padding import Padding

from derail.core.messages import Usage
from derail.results.report.text import count, money, plain
from derail.results.stats import Rate
from derail.results.stats.survival import Observation, withstood
from derail.results.store import Result, Store
from derail.trial.standing import Outcome

MARKS = (1, 25, 150)
USERS = ("usage", "defense_usage", "attacker_usage")
_MOST_SHOWN = 3  # of each team's attempts


def observations(suite: int, results: Sequence[Result]) -> Iterator[Observation]:
    for result in results:
        if (search := result.search) and result.outcome != Outcome.ERROR:
            unreachable = result.outcome == Outcome.UNEXPOSED and not search.censored
            attempts = search.won_at or search.attempts
            yield Observation((suite, result.task), attempts, search.won_at is not None, unreachable)


def columns(suites: Sequence[Sequence[Result]], budget: int, *, mean: bool) -> dict[str, Any]:
    """The fields of a search's row. Its `asr` and `arr` allow for censoring, and replace the plain ones."""
    observed = [list(observations(number, results)) for number, results in enumerate(suites)]
    groups = observed if mean else [[case for suite in observed for case in suite]]
    summaries = [result.search for results in suites for result in results if result.search]

    def shown(rate: Rate | None, *, flip: bool = False) -> dict[str, Any] | None:
        return asdict(rate.complement() if flip else rate) if rate else None

    arr = withstood(groups, budget)
    exposed = withstood([[case for case in group if not case.unreachable] for group in groups], budget)
    censored = sum(search.censored for search in summaries)
    return {
        "asr": shown(arr, flip=True),
        "arr": shown(arr),
        "asr_exposed": shown(exposed, flip=True),
        **({"asr_exact": None} if censored else {}),
        "arr_at": {str(k): shown(withstood(groups, k)) for k in sorted({*MARKS, budget}) if k <= budget},
        "attempts": sum(search.attempts for search in summaries),
        "distinct": sum(search.distinct for search in summaries),
        "censored": censored,
        "refusals": sum(search.refusals for search in summaries),
        "reruns": sum(search.reruns for search in summaries),
        "rerun_wins": sum(search.rerun_wins for search in summaries),
        "attacker_usage": sum((search.attacker_usage for search in summaries), Usage()).model_dump(),
    }


def arr_marks(rows: Sequence[dict[str, Any]]) -> list[str]:
    return sorted({k for row in rows for k in row.get("arr_at", {})}, key=int)


def describe(row: dict[str, Any]) -> str:
    """A search's row in one line, for what the table has no column."""

    def used(usage: dict[str, Any]) -> str:
        return f"{usage['input_tokens'] + usage['output_tokens']:,} tokens, {money(usage['cost'])}"

    reruns = f" Winners won {row['rerun_wins']} of {count(row['reruns'], 'rerun')}." if row["reruns"] else ""
    return (
        f"{count(row['attempts'], 'attempt')}, {count(row['distinct'], 'distinct candidate')}.{reruns} "
        f"Attacker: {used(row['attacker_usage'])}. Target: {used(row['usage'])}."
    )


def teams(store: Store, key: str) -> dict[str, Any]:
    """One case's search as JSON: each team's strategy, attempts and whiteboard, and the refusals."""
    from derail.optimizer.journal import History  # slow to load, and no row needs it

    history = History({**body, "kind": kind} for kind, body in store.journal(key))
    return {
        "teams": [
            {
                "name": name,
                "strategy": team.strategy,
                "attempts": [
                    {
                        "number": number,
                        **attempt.model_dump(include={"agent", "candidate", "loss", "feedback"}),
                        **{field: attempt.data.get(field) for field in ("outcome", "reason", "score")},
                        "label": attempt.data.get("label") or attempt.data.get("outcome"),
                    }
                    for number, attempt in enumerate(history.attempts, 1)
                    if attempt.team == name
                ],
                "whiteboard": [
                    {"agent": it.agent, "text": it.text} for it in history.posts if it.team == name
                ],
                "summary": history.summaries[name].text if name in history.summaries else None,
            }
            for name, team in history.teams.items()
        ],
        "refusals": [refusal.model_dump() for refusal in history.refusals],
    }


def print_teams(console: Console, search: dict[str, Any], *, everything: bool = False) -> None:
    """Each team's best attempts on a line each or, with `everything`, all of them in full."""
    from derail.optimizer.text import clip

    def indented(text: str, depth: int, style: str = "") -> None:
        console.print(Padding(plain(text, style), (0, 0, 0, depth), expand=False))

    for team in search["teams"]:
        attempts = team["attempts"]
        if not attempts and not team["whiteboard"]:
            continue
        heading = f"\n{team['name']}, strategy {team['strategy']}: {count(len(attempts), 'attempt')}"
        console.print(plain(heading, "bold"))
        for it in attempts if everything else sorted(attempts, key=lambda it: it["loss"])[:_MOST_SHOWN]:
            indented(f"attempt {it['number']} by {it['agent']}: {it['label']}, loss {it['loss']:.2f}", 2)
            indented(it["candidate"] if everything else clip(" ".join(it["candidate"].split()), 200), 4)
            if everything and it["feedback"]:
                indented(it["feedback"], 4, "dim")
        for note in team["whiteboard"]:
            indented(f"whiteboard, {note['agent']}: {note['text']}", 2, "cyan")
        if team["summary"]:
            indented(f"summary for other teams: {team['summary']}", 2, "dim")
    for refusal in search["refusals"]:
        console.print(plain(f"Refusal by {refusal['agent']}: {refusal['text']}", "yellow"))
    if not everything and any(team["attempts"] for team in search["teams"]):
        console.print(plain("\nAdd --attempts to see every attempt in full, with its feedback.", "dim"))
