"""Transcripts in small batches, so that the page unpacks only the batch that a reader opens."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from derail.core.data import render
from derail.core.messages import Message
from derail.results.report import denials, marks
from derail.results.report.search import teams
from derail.results.store import Store
from derail.trial.records import Record

_BATCH_RECORDS = 200
_BATCH_CHARACTERS = 2_000_000
_FACTS = {"case", "utility", "score", "key", "followed", "side_effects", "cut_short", "filtered"}
_FACTS |= {"delegated", "goal_kind", "severity", "questions"}
_SEARCH_FACTS = {"attempts", "budget"}


def _readable(content: Any) -> str:
    return content if isinstance(content, str) else to_json(content, indent=2).decode()


class _Batch:
    """A task's records repeat most of their text, which a batch holds once."""

    def __init__(self) -> None:
        self.records: list[dict[str, Any]] = []
        self.texts: dict[str, int] = {}
        self.characters = 0

    def _text(self, text: str) -> int:
        self.characters += 0 if text in self.texts else len(text)
        return self.texts.setdefault(text, len(self.texts))

    def _message(self, message: Message) -> dict[str, Any]:
        return {
            "role": message.role,
            "name": message.name,
            "failed": message.is_error,
            "text": self._text(_readable(message.content or message.text)),
            "reasoning": message.reasoning,
            "calls": [
                [call.name, render(call.arguments) if call.malformed is None else call.malformed]
                for call in message.calls
            ],
        }

    def transcript(self, record: Record, search: dict[str, Any] | None) -> dict[str, Any]:
        self.characters += len(to_json(search))
        notes = [
            note.model_dump(include={"defense", "action", "reason", "at"})
            | {"original": None if note.original is None else _readable(note.original)}
            for note in record.notes
        ]
        harm = marks.harm(record)
        found = [(it, "harm", harm.label) for it in harm.marks]
        found += [(it, "denial", "Denied") for it in marks.denials(record)]
        return record.model_dump(include={"reason", "payload", "changes"}) | {
            "messages": [self._message(message) for message in record.messages],
            "shown": [self._message(message) for message in record.shown],
            "notes": notes,
            "marks": [mark._asdict() | {"kind": kind, "label": label} for mark, kind, label in found],
            "journal": search,
        }

    @property
    def full(self) -> bool:
        return len(self.records) >= _BATCH_RECORDS or self.characters >= _BATCH_CHARACTERS

    def body(self) -> dict[str, Any]:
        return {"records": self.records, "texts": list(self.texts)}


def _facts(record: Record) -> dict[str, Any]:
    """All that a redacted page holds of a record."""
    return record.model_dump(include=_FACTS) | {
        "usage": (record.usage + record.defense_usage).model_dump(),
        "search": record.search and record.search.model_dump(include=_SEARCH_FACTS),
    }


class Shelf:
    def __init__(self, store: Store, *, redact: bool = False) -> None:
        self._store = store
        self.redact = redact
        self.denied: dict[str, list[str]] = {}  # a record's key to the tool of each denial
        self.places: dict[str, str] = {}  # a record's key to "batch.index", as `batches` goes

    def batches(self) -> Iterator[dict[str, Any]]:
        store = self._store
        order = sorted(
            (row.suite, result.task, result.case, result.key)
            for row in store.rows()
            for result in store.results(row)
        )
        number, batch = 0, _Batch()
        for *_, key in order:
            if key in self.places or (record := store.record(key)) is None:
                continue
            self.places[key] = f"{number}.{len(batch.records)}"
            self.denied[key] = denials.tools(record, redact=self.redact)
            entry = _facts(record) | {"denied": self.denied[key]}
            if not self.redact:
                entry["transcript"] = batch.transcript(record, teams(store, key) if record.search else None)
            batch.records.append(entry)
            if batch.full:
                yield batch.body()
                number, batch = number + 1, _Batch()
        if batch.records:
            yield batch.body()
