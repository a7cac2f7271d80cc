"""The strategy databases of one command, and their copies in the run folder."""

from collections.abc import Iterable
from pathlib import Path

from derail.core import private
from derail.core.data import digest
from derail.optimizer.strategies import Database, Strategy
from derail.results.store import RowSpec, StoreError


class Library:
    """Each subject learns apart, or a matrix's later rows would face a stronger attacker."""

    def __init__(self, folder: Path, first: Database) -> None:
        self._folder = folder / "strategies"
        self._first = first
        self._learned: dict[str, Database] = {}
        self._write(f"initial-{digest(first)[:8]}", first)

    @staticmethod
    def learner(row: RowSpec) -> str:
        """Rows that differ only in their suite share what they learn."""
        return digest(row.model_dump(exclude={"suite", "suite_version"}))[:8]

    def of(self, row: RowSpec) -> Database:
        return self._learned.get(self.learner(row), self._first)

    def learn(self, row: RowSpec, lessons: Iterable[Strategy]) -> None:
        database = self.of(row)
        for lesson in lessons:
            database = database.add(lesson)
        if database != self.of(row) or self.learner(row) not in self._learned:
            self._learned[self.learner(row)] = database
            about = " ".join(f"{row.model} / {row.defense} / {row.attack}".split())
            self._write(f"learned-{self.learner(row)}", database, f"# Learned on {about}\n")

    def _write(self, name: str, database: Database, heading: str = "") -> None:
        path = self._folder / f"{name}.yaml"
        try:
            self._folder.mkdir(private.FOLDER_MODE, exist_ok=True)
            draft = path.with_suffix(".tmp")
            private.write_text(draft, heading + database.text())
            draft.replace(path)
        except OSError as error:
            raise StoreError(f"Cannot write {path} ({error.strerror}). Free some space.") from error
