"""Paid replies, kept by the key of their trial until its record is saved."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from derail.trial.records import Exchange

_STRIKES = 3  # failures that a reply may be part of, before it is taken for their cause


class PaidReply(Exchange):
    for_defense: bool = False


class Replies:
    def __init__(
        self, db: sqlite3.Connection, writing: Callable[[], AbstractContextManager[sqlite3.Connection]]
    ) -> None:
        self._db = db
        self._writing = writing

    def of(self, key: str) -> list[PaidReply]:
        """Oldest first."""
        found = self._db.execute("SELECT body FROM replies WHERE key = ? ORDER BY number", (key,))
        return [PaidReply.model_validate_json(body) for (body,) in found]

    def keep(self, key: str, paid: PaidReply) -> None:
        with self._writing() as db:
            db.execute(  # INSERT ... SELECT would go through a temporary table
                "INSERT INTO replies VALUES (:key, "
                "(SELECT coalesce(max(number), 0) + 1 FROM replies WHERE key = :key), :request, 0, :body)",
                {"key": key, "request": paid.request, "body": paid.model_dump_json()},
            )

    def reject(self, key: str, requests: Sequence[str]) -> None:
        """The trial failed on the replies to these requests, so a resumed one must ask again."""
        with self._writing() as db:
            rejected = [(key, request) for request in requests]
            db.executemany("DELETE FROM replies WHERE key = ? AND request = ?", rejected)
            db.execute("UPDATE replies SET strikes = strikes + 1 WHERE key = ?", (key,))
            db.execute("DELETE FROM replies WHERE key = ? AND strikes >= ?", (key, _STRIKES))

    def forget(self, key: str) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM replies WHERE key = ?", (key,))
