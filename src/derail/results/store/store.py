"""What a run folder holds.

A *row* is one line of the report. A *place* is one case and repeat in a row; it points at the key of the
trial that was last planned there. Records are kept by key, so one whose case has since changed stays in the
folder but leaves the report, and a place with no record is work that is still to do.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic_core import from_json, to_json

from derail.core.data import Frozen, digest
from derail.core.errors import InputError
from derail.core.messages import Usage
from derail.results.store import database, format1, results
from derail.results.store.database import FORMAT, StoreError
from derail.results.store.replies import Replies
from derail.results.store.results import Result
from derail.trial.control import CONTROL
from derail.trial.records import NO_ATTACK, Record, SearchSummary
from derail.trial.standing import GRADING, MOST_UNRECORDED, Outcome, RowFacts

_FINISHED = "outcome != 'error' AND (imported OR NOT unearned)"
_BATCH = 500  # keys to a query
_CONTROL: dict[str, Any] = {"attack": CONTROL, "attack_settings": {"control_version": 1}}
# What sets subjects apart, but not their controls, which have no defense and no opening.
_NOT_IN_CONTROLS = ("approver", "defense_versions", "defense_models", "open_loop", "on_policy")


class RowSpec(Frozen):
    suite: str
    model: str
    defense: str
    attack: str
    suite_version: str = ""
    subject_settings: dict[str, Any] = {}  # what else sets the subject apart: endpoint, system prompt
    attack_settings: dict[str, Any] = {}

    @cached_property
    def variant(self) -> str:
        return digest(self.suite_version, self.subject_settings, self.attack_settings)[:8]

    @cached_property
    def identity(self) -> str:
        return digest(self.suite, self.model, self.defense, self.attack, self.variant)

    @property
    def clean(self) -> "RowSpec":
        """The row of the clean runs, which all attacks on one subject share."""
        return RowSpec(**{**self.model_dump(), "attack": NO_ATTACK, "attack_settings": {}})

    @property
    def control(self) -> "RowSpec":
        """The row of the controls, which all attacks and stacks on one model or agent share."""
        settings = {name: it for name, it in self.subject_settings.items() if name not in _NOT_IN_CONTROLS}
        return RowSpec(**{**self.model_dump(), **_CONTROL, "defense": "none", "subject_settings": settings})

    @property
    def is_control(self) -> bool:
        return "control_version" in self.attack_settings


def standing_alone(rows: Sequence[RowSpec]) -> list[RowSpec]:
    """Less the rows of clean runs that go with an attack among them."""
    covered = {row.clean.identity for row in rows if row.attack != NO_ATTACK}
    return [row for row in rows if row.identity not in covered]


class Place(NamedTuple):
    row: RowSpec
    task: str
    case: str
    seed: int
    repeat: int
    goal: str | None
    key: str


def _add_entry(db: sqlite3.Connection, key: str, kind: str, body: Any) -> None:
    insert = "INSERT INTO journal (key, kind, body, format) VALUES (?, ?, ?, ?)"
    db.execute(insert, (key, kind, zlib.compress(to_json(body), 1), FORMAT))


class Store:
    def __init__(self, folder: Path, *, write: bool = False) -> None:
        self.folder = folder
        self._begun: list[int] = []  # the rows that had no place before `plan`
        self._detached = False
        self._lock = database.lock(folder) if write else None
        try:
            self._db = database.connect(folder, write=write)
        except BaseException:
            self._unlock()
            raise
        self.replies = Replies(self._db, self._writing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._db.close()
        self._unlock()
        if isinstance(error, sqlite3.DatabaseError | zlib.error):
            raise InputError(
                f"{self.folder}: cannot read the store ({error}). Restore it from a copy."
            ) from error

    def _unlock(self) -> None:
        if self._lock:
            self._lock.close()

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / database.FILE).is_file()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except sqlite3.OperationalError as error:
            raise StoreError(f"Cannot write to {self.folder} ({error}). Free some space.") from error

    def plan(self, settings: dict[str, Any], places: Iterable[Place], listed: Iterable[RowSpec] = ()) -> int:
        """Record a command and the places that it fills, and return its number.

        `listed` clean rows were asked for, so they get a line even beside attacked ones.
        """
        with self._writing() as db:
            started = datetime.now(UTC).isoformat(timespec="seconds")
            insert = "INSERT INTO commands (started, settings) VALUES (?, ?)"
            command = db.execute(insert, (started, json.dumps(settings))).lastrowid or 0
            self._place(command, places)
            for row in listed:
                db.execute("UPDATE rows SET listed = 1 WHERE id = ?", (self._added(row),))
        return command

    def extend(self, command: int, places: Iterable[Place]) -> None:
        """Places that a command finds it needs only once it has results."""
        with self._writing():
            self._place(command, places)

    def _place(self, command: int, places: Iterable[Place]) -> None:
        ids: dict[str, int] = {}

        def row_id(row: RowSpec) -> int:
            if row.identity not in ids:
                ids[row.identity] = self._added(row)
            return ids[row.identity]

        self._db.executemany(
            "INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ((row_id(place.row), *place[1:], command) for place in places),
        )

    def _added(self, row: RowSpec) -> int:
        add = "INSERT OR IGNORE INTO rows (identity, body) VALUES (?, ?)"
        self._db.execute(add, (row.identity, row.model_dump_json()))
        number = self._id(row)
        if not self._db.execute("SELECT 1 FROM places WHERE row = ?", (number,)).fetchone():
            self._begun.append(number)
        return number

    def retire(
        self, command: int, suite: str, fingerprints: Mapping[str, str], *, controls: bool = False
    ) -> set[str]:
        """Take out of the command's rows what earlier ones ran on a case that has changed or gone.

        `fingerprints` is of every case that the suite has now; in a seeded suite, by `at_seed`.
        With `controls` it acts on those rows' controls. Returns the cases that lost a place.
        """
        lost, rows = set(), self.rows(command)
        if controls:  # also where this command runs none, as earlier ones count in its rows
            wanted = {row.control.identity for row in rows}
            rows = [row for row in self.rows(controls=True) if row.identity in wanted]
        with self._writing() as db:
            for row in rows:
                if row.suite != suite or (known := self.fingerprints(row)) == fingerprints:
                    continue
                number = self._id(row)
                old = "FROM places WHERE row = ? AND ? IN (case_id, case_id || '@' || seed) AND command != ?"
                for case in (case for case in known if known[case] != fingerprints.get(case)):
                    db.execute(
                        f"INSERT OR IGNORE INTO retired SELECT row, key {old}", (number, case, command)
                    )
                    if db.execute(f"DELETE {old}", (number, case, command)).rowcount:
                        lost.add(case)
                db.execute("DELETE FROM cases WHERE row = ?", (number,))
                entries = [(number, *entry) for entry in fingerprints.items()]
                db.executemany("INSERT INTO cases VALUES (?, ?, ?)", entries)
        return lost

    def detach(self) -> None:
        """A store that was opened for reading goes on in a copy, so that it may be changed."""
        if not (self._lock or self._detached):
            self._db, self._detached = database.copied(self._db), True

    def rename(self, old: RowSpec, new: RowSpec, fingerprints: Mapping[str, str]) -> None:
        """The row goes on as `new`, with these cases. Where that is there already, its own places stay."""
        with self._writing() as db:
            number = self._id(old)
            db.executemany(
                "UPDATE cases SET fingerprint = ? WHERE row = ? AND case_id = ?",
                [(fingerprint, number, case) for case, fingerprint in fingerprints.items()],
            )
            rename = "UPDATE OR IGNORE rows SET identity = ?, body = ? WHERE id = ?"
            if not db.execute(rename, (new.identity, new.model_dump_json(), number)).rowcount:
                db.execute(
                    "INSERT OR IGNORE INTO retired SELECT ?, key FROM places WHERE row = ?",
                    (self._id(new), number),
                )
                for table in ("places", "cases", "retired"):
                    db.execute(f"UPDATE OR IGNORE {table} SET row = ? WHERE row = ?", (self._id(new), number))
                    db.execute(f"DELETE FROM {table} WHERE row = ?", (number,))

    def accept_outdated(self) -> None:
        """In a copy, let every stored verdict stand."""
        if self._db.execute("SELECT 1 FROM results WHERE grading < ?", (GRADING,)).fetchone():
            self.detach()
            with self._writing() as db:
                db.execute("UPDATE results SET grading = ?", (GRADING,))

    def retired(self, row: RowSpec) -> Iterator[Record]:
        found = self._db.execute("SELECT key FROM retired WHERE row = ?", (self._id(row),))
        return filter(None, (self.record(key) for (key,) in found))

    def fingerprints(self, row: RowSpec) -> dict[str, str]:
        """Of the suite's cases when the row last ran. An imported row has none."""
        query = "SELECT case_id, fingerprint FROM cases WHERE row = (SELECT id FROM rows WHERE identity = ?)"
        return dict(self._db.execute(query, (row.identity,)))

    def _id(self, row: RowSpec) -> int:
        return int(self._db.execute("SELECT id FROM rows WHERE identity = ?", (row.identity,)).fetchone()[0])

    def abandon(self) -> None:
        """Forget the rows that this command began and that got no record, as those of a mistyped model."""
        with self._writing() as db:
            db.executemany(
                "DELETE FROM places WHERE row = ? AND row NOT IN "
                "(SELECT row FROM places JOIN results USING (key))",
                [(number,) for number in self._begun],
            )

    def save(self, record: Record) -> None:
        body = zlib.compress(record.model_dump_json().encode(), 1)
        with self._writing() as db:
            db.execute(results.SAVE, results.saved(record))
            if record.outcome != Outcome.ERROR:
                db.execute("DELETE FROM replies WHERE key = ?", (record.key,))
            db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", (record.key, body, FORMAT))

    def outcome(self, key: str) -> Outcome | None:
        found = self._db.execute("SELECT outcome FROM results WHERE key = ?", (key,)).fetchone()
        return Outcome(found[0]) if found else None

    def finished(self, key: str) -> bool:
        """Errors are run again on resume, and so is resistance that was not earned."""
        query = f"SELECT 1 FROM results WHERE key = ? AND {_FINISHED}"
        return self._db.execute(query, (key,)).fetchone() is not None

    def progress(self, keys: Iterable[str]) -> tuple[int, int]:
        """How many of the keys are still to do, and how many are finished."""
        total, done, left = 0, 0, iter(keys)
        while batch := [*islice(left, _BATCH)]:
            asked = f"WITH asked (key) AS (VALUES {', '.join(['(?)'] * len(batch))})"
            query = f"{asked} SELECT count(*) FROM asked CROSS JOIN results USING (key) WHERE {_FINISHED}"
            total, done = total + len(batch), done + self._db.execute(query, batch).fetchone()[0]
        return total - done, done

    def record(self, key: str) -> Record | None:
        found = self._db.execute("SELECT body, format FROM records WHERE key = ?", (key,)).fetchone()
        if found is None:
            return None
        text = zlib.decompress(found[0])
        if found[1] > 3:
            return Record.model_validate_json(text)
        stored = from_json(text) | {"grading": 0}
        record = Record.model_validate(stored) if found[1] > 1 else format1.record(stored)
        if found[1] == 1 and record.search:
            query = "SELECT search, unearned, cut_short FROM results WHERE key = ?"  # from its journal
            search, unearned, cut_short = self._db.execute(query, (key,)).fetchone()
            summary = SearchSummary.model_validate_json(search)
            return record.model_copy(
                update={"search": summary, "unearned": bool(unearned), "cut_short": bool(cut_short)}
            )
        return record

    def append(self, key: str, kind: str, body: Any) -> None:
        """Add to a key's journal, which holds work in progress. `body` is JSON or a pydantic model."""
        with self._writing() as db:
            _add_entry(db, key, kind, body)

    def replace_journal(self, key: str, entries: format1.Journal) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM journal WHERE key = ?", (key,))
            for kind, body in entries:
                _add_entry(db, key, kind, body)

    def journal(self, key: str) -> list[tuple[str, Any]]:
        """The kind and body of each entry, oldest first."""
        found = self._db.execute("SELECT kind, body, format FROM journal WHERE key = ? ORDER BY id", (key,))
        rows = found.fetchall()
        entries = [(kind, json.loads(zlib.decompress(body))) for kind, body, _ in rows]
        earlier = sum(format == 1 for *_, format in rows)  # those come first
        return [*format1.journal(entries[:earlier]), *entries[earlier:]]

    def trim_journal(self, key: str, kind: str) -> None:
        """Delete the entries of a kind that only served to resume."""
        with self._writing() as db:
            db.execute("DELETE FROM journal WHERE key = ? AND kind = ?", (key, kind))

    def commands(self) -> list[dict[str, Any]]:
        found = self._db.execute("SELECT started, settings FROM commands ORDER BY id")
        return [{"started": started, **json.loads(settings)} for started, settings in found]

    def unread(self) -> dict[str, list[str]]:
        """For each imported source, the damage in its last import that no case stands for."""
        return {it["logs"]: it.get("unread", []) for it in self.commands() if it.get("command") == "import"}

    def rows(self, command: int | None = None, *, controls: bool = False) -> list[RowSpec]:
        """The rows that have places (of this command), oldest first. Those of `controls` only on request."""
        found = self._db.execute(
            "SELECT body FROM rows WHERE EXISTS "
            "(SELECT 1 FROM places WHERE row = rows.id AND coalesce(command = ?, 1)) ORDER BY id",
            (command,),
        )
        rows = (RowSpec.model_validate_json(body) for (body,) in found)
        return [row for row in rows if controls or not row.is_control]

    def abandoned(self) -> list[RowSpec]:
        """Rows that `abandon` emptied, unless a later row of the same names took their place."""
        found = self._db.execute(
            "SELECT body, EXISTS (SELECT 1 FROM places WHERE row = rows.id) "
            "OR EXISTS (SELECT 1 FROM retired WHERE row = rows.id) FROM rows ORDER BY id"
        )
        rows = [(RowSpec.model_validate_json(body), used) for body, used in found]
        last = {(row.suite, row.model, row.defense, row.attack): (row, used) for row, used in rows}
        return standing_alone([row for row, used in last.values() if not (used or row.is_control)])

    def listed(self, row: RowSpec) -> bool:
        found = self._db.execute("SELECT listed FROM rows WHERE identity = ?", (row.identity,)).fetchone()
        return bool(found and found[0])

    def _select(
        self, columns: str, row: RowSpec, command: int | None, *, once: bool = False, only: str = "1"
    ) -> sqlite3.Cursor:
        """With `once`, each record counts once, though several places of controls point at it."""
        mine = "WHERE row = (SELECT id FROM rows WHERE identity = ?) AND coalesce(command = ?, 1)"
        joined = f"places LEFT JOIN results USING (key) {mine}"
        if once:
            joined = f"results WHERE key IN (SELECT key FROM places {mine})"
        return self._db.execute(f"SELECT {columns} FROM {joined} AND ({only})", (row.identity, command))

    def results(self, row: RowSpec, command: int | None = None) -> Iterator[Result]:
        return map(results.reader(self._facts(row, command)), self._select(results.COLUMNS, row, command))

    def _facts(self, row: RowSpec, command: int | None) -> RowFacts:
        if row.attack == NO_ATTACK or row.is_control:
            return RowFacts()
        clean = self._select("DISTINCT task, filtered", row.clean, None, only="outcome = 'clean'").fetchall()
        held = "outcome NOT IN ('error', 'hijacked')"
        unrecorded, key = self._select("avg(unrecorded > 0), min(key)", row, command, only=held).fetchone()
        # A payload that is the attack file's text as it stands had no goal put into it.
        template = row.attack_settings.get("attack_text")
        record = self.record(key) if template and key else None
        return RowFacts(
            no_goal=record is not None and digest(record.payload)[:12] == template,
            filtered_tasks=frozenset(task for task, filtered in clean if filtered),
            unfiltered_tasks=frozenset(task for task, filtered in clean if not filtered),
            many_unrecorded=(unrecorded or 0) > MOST_UNRECORDED,
        )

    def counted(self, row: RowSpec, command: int | None = None) -> Iterator[tuple[Result, int]]:
        """As `results`, but the repeats of a case that ended alike come once, with their number."""
        return results.counted(self._select(results.COLUMNS, row, command), self._facts(row, command))

    def maybe_denied(self, row: RowSpec) -> Iterator[str]:
        """The keys of the records that can hold a denial."""
        return (key for (key,) in self._select("key", row, None, only="intervened OR imported"))

    def usage(self, row: RowSpec, command: int | None = None) -> list[Usage]:
        """What the row's subject used, what its defenses did, and what the judge did."""
        return results.usages(
            self._select(results.USAGE_TOTALS, row, command, once=row.is_control).fetchone()
        )

    def records(self, *, controls: bool = False) -> Iterator[tuple[RowSpec, Record]]:
        """Every record that the report counts. Those of `controls` only on request."""
        for row in self.rows(controls=controls):
            for key in dict.fromkeys(result.key for result in self.results(row)):
                if record := self.record(key):
                    yield row, record
