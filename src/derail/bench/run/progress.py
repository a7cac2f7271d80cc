"""What a workflow tells whoever is watching."""

from dataclasses import dataclass
from pathlib import Path

from derail.core.messages import Usage
from derail.trial.records import Record


class Watcher:
    """Silent by default; the CLI draws a display."""

    def warn(self, text: str) -> None:
        """Something to know before the work starts."""

    def start(self, folder: Path, to_do: int, already_done: int) -> None:
        pass

    def more(self, trials: int) -> None:
        """Trials beyond those of `start`."""

    def status(self, subject: str, text: str | None) -> None:
        """The state of one piece of work in flight, or None when it is over."""

    def finished(self, record: Record, spent: Usage) -> None:
        pass


@dataclass(frozen=True)
class Finished:
    """How a command ended. Its records are in the store."""

    folder: Path
    command: int  # its number in the store
    spent: Usage
    stopped: str | None = None  # why it ended before its last trial
