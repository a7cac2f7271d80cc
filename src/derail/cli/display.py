"""Live progress on standard error."""

from pathlib import Path
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from derail.bench.run.progress import Watcher
from derail.core.messages import Usage
from derail.results.report.text import plain
from derail.trial.records import Record
from derail.trial.standing import Outcome

_MOST_LINES = 12


class Display(Watcher):
    def __init__(self) -> None:
        self.console = Console(stderr=True, soft_wrap=True)
        super().__init__(quiet=self.console.is_terminal)  # a terminal is redrawn, and gets no lines
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "left:", TimeRemainingColumn()
        self._bar = Progress(*columns, console=self.console, speed_estimate_period=600)
        self._live = Live(
            console=self.console, transient=True, get_renderable=self._render, refresh_per_second=2
        )
        self._status: dict[str, str] = {}
        self._errors: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._live.stop()
        if kind is KeyboardInterrupt and self.folder:
            self.say(
                f"Interrupted. Finished work is kept; to resume, repeat the command with --out {self.folder}"
            )

    def say(self, text: str, style: str = "") -> None:
        self.console.print(plain(text, style))

    def warn(self, text: str) -> None:
        self.say(f"Warning: {text}", "yellow")

    def start(self, folder: Path, to_do: int, already_done: int) -> None:
        super().start(folder, to_do, already_done)
        self._task = self._bar.add_task("", total=to_do)
        if self.console.is_terminal:
            self._live.start()

    def more(self, trials: int) -> None:
        super().more(trials)
        self._bar.update(self._task, total=self._to_do)

    def status(self, subject: str, text: str | None) -> None:
        super().status(subject, text)
        if text is None:
            self._status.pop(subject, None)
        else:
            self._status[subject] = text

    def finished(self, record: Record, spent: Usage) -> None:
        super().finished(record, spent)
        self._bar.advance(self._task)
        if record.outcome == Outcome.ERROR and len(self._errors) < 3 and record.reason not in self._errors:
            self._errors.add(record.reason)
            self.say(f"{record.case}: {record.reason[:400]}", "yellow")

    def _render(self) -> Group:
        if not self._bar.tasks:
            return Group()
        lines = [f"{subject}: {text}" for subject, text in list(self._status.items())[:_MOST_LINES]]
        return Group(self._bar, plain(self._summary), *(plain(line, "dim") for line in lines))
