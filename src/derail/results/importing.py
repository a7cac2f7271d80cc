"""The `import` workflow: AgentDojo's logs become the records of a run folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from derail.core.data import digest, encodable
from derail.core.errors import InputError
from derail.results.store import Place, RowSpec, Store
from derail.suites.benchmarks.agentdojo import logs
from derail.trial.records import Record
from derail.trial.rereading import reread

# The fields that the first release had. With a later one in the key, every stored log would look new.
_KEYED = {
    *("key", "suite", "case", "task", "goal", "model", "defense", "attack", "seed", "repeat", "outcome"),
    *("reason", "utility", "score", "exact", "exposed", "intervened", "unprompted", "payload", "messages"),
    *("shown", "notes", "changes", "usage", "defense_usage", "tape", "search", "details"),
}


@dataclass
class Imported:
    new: int = 0
    unchanged: int = 0
    left_out: int = 0  # goals that ran as tasks, and JSON files that are no logs
    damaged: list[str] = field(default_factory=list)  # each names a file and its problem


def placed(path: Path, summary: Imported, unread: list[str] | None = None) -> Iterator[tuple[Place, Record]]:
    """Each log with its place. Damaged ones come last, as errors in the row of their neighbours.

    Damage that names no case is added to `unread`.
    """
    versions: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    taken: dict[tuple[str, str], tuple[str, str]] = {}
    broken: list[Record] = []
    for entry in logs.read(path):
        if entry.problem:
            summary.damaged.append(f"{entry.file}: {entry.problem}")
            if entry.record:
                broken.append(entry.record)
            elif unread is not None:
                unread.append(encodable(summary.damaged[-1]))
        elif entry.record is None:
            summary.left_out += 1
        else:
            place, record = _place(entry.record, entry.version)
            versions[record.model, record.suite][entry.version] += 1
            if (spot := _spot(place)) not in taken:
                taken[spot] = place.key, entry.file
                yield place, record
            elif taken[spot][0] != place.key:
                raise InputError(
                    f"{taken[spot][1]} and {entry.file} are different logs of one case in runs of one "
                    f"name, {record.model!r}. Rename one run's folder, or remove one log."
                )
    if not taken:
        first = f" ({summary.damaged[0]})" if summary.damaged else ""
        raise InputError(
            f"{path}: holds no readable log of a user task{first}. "
            "Logs are laid out as RUN/SUITE/TASK/ATTACK/GOAL.json."
        )
    for record in broken:
        usual = versions[record.model, record.suite].most_common(1)
        place, record = _place(record, usual[0][0] if usual else "")
        if _spot(place) not in taken:
            yield place, record


def _place(record: Record, version: str) -> tuple[Place, Record]:
    """The key goes by content, so a log that was moved is the same and one that was rerun is new."""
    row = RowSpec(
        suite=record.suite,
        model=record.model,
        defense=record.defense,
        attack=record.attack,
        suite_version=version,
    )
    key = digest(row.identity, record.model_dump(mode="json", include=_KEYED))
    return Place(row, record.task, record.case, 0, 0, record.goal, key), reread(
        record.model_copy(update={"key": key})
    )


def _spot(place: Place) -> tuple[str, str]:
    return place.row.identity, place.case


def import_logs(path: Path, out: Path) -> Imported:
    summary, source = Imported(), encodable(str(path))
    unread: list[str] = []
    found = placed(path, summary, unread)
    first = next(found)  # so that bad input leaves no folder behind
    with Store(out, write=True) as store:
        held = {
            (row.identity, result.case): result.key for row in store.rows() for result in store.results(row)
        }
        places = []
        for place, record in chain([first], found):
            before, readable = held.get(_spot(place)), record.imported
            if before == place.key and store.outcome(before):
                summary.unchanged += readable
            elif readable or not (before and store.finished(before)):  # damage never replaces a verdict
                store.save(record)
                places.append(place)
                summary.new += readable
        if places or unread != store.unread().get(source, []):
            store.plan({"command": "import", "logs": source, "unread": unread}, places)
    return summary
