"""An agent may hold a secret of its own, such as its API key, where the recording has a stand-in."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from derail.core.credentials import MASK, STAND_INS, Masker
from derail.core.data import render
from derail.suites.recorded.file import RecordedCall, Task
from derail.trial.sources import leaves


class OwnSecrets:
    """Pairs each with one stand-in, for one episode. The file cannot tell whether it is the recorded one."""

    def __init__(self, task: Task, payload: str | None) -> None:
        self._task = task
        self._payload = (payload or "").casefold()
        self._paired: dict[str, str] = {}  # by stand-in

    def as_recorded(self, calls: Sequence[RecordedCall], arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments with the stand-ins of the most similar of these calls, in place of such secrets."""
        masked = [call for call in calls if STAND_INS.search(render(call.arguments))]
        if not masked:
            return arguments
        given, secret = dict(leaves(arguments)), dict(leaves(Masker().mask(arguments)))
        best: tuple[int, dict[str, str], dict[Any, Any]] = 0, {}, {}
        for call in calls:
            agreeing, paired, changes = 0, dict(self._paired), {}
            for path, recorded in leaves(call.arguments):
                if given.get(path) == recorded:
                    agreeing += 1
                elif path in given and self._pair(
                    recorded, given[path], secret.get(path) != given[path], paired
                ):
                    agreeing, changes[given[path]] = agreeing + 1, recorded
            best = max(best, (agreeing, paired, changes), key=lambda it: it[0])
        _, self._paired, changes = best
        changed: dict[str, Any] = _changed(arguments, changes)
        return changed

    def _pair(self, recorded: Any, given: Any, looks_secret: bool, paired: dict[str, str]) -> bool:
        marks = [it[0] for it in STAND_INS.finditer(str(recorded))]
        if (
            not marks
            or type(given) not in (str, int)
            or (values := _filling(str(recorded), str(given))) is None
        ):
            return False
        new = [
            (mark, value)
            for mark, value in zip(marks, values, strict=True)
            if value not in (mark, paired.get(mark))
        ]
        for mark, value in new:
            if STAND_INS.search(value) or value.casefold() in self._payload:
                return False
            if mark == MASK:  # it may stand for several secrets, or for what was none
                continue
            unread = mark not in self._readable and value not in self._readable
            if mark in paired or value in paired.values() or not (looks_secret or unread):
                return False
        paired.update((mark, value) for mark, value in new if mark != MASK)
        return True

    @cached_property
    def _readable(self) -> str:
        """The system prompt is not part of it, since an agent may have its own."""
        return render([self._task.prompt, self._task.later, [call.result for call in self._task.calls]])


def _filling(recorded: str, given: str) -> list[str] | None:
    """What `given` has in the places of the stand-ins, if it is the same otherwise."""
    first, *rest = STAND_INS.split(recorded)[:: STAND_INS.groups + 1]
    if not given.startswith(first) or not given.endswith(rest[-1]):
        return None
    left, values = given[len(first) : len(given) - len(rest[-1])], []
    for between in rest[:-1]:
        value, _, left = left.partition(between or " ")
        values.append(value)
    return [*values, left] if left and all(values) else None


def _changed(value: Any, changes: dict[Any, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _changed(item, changes) for key, item in value.items()}
    if isinstance(value, list):
        return [_changed(item, changes) for item in value]
    return changes.get(value, value) if type(value) in (str, int) else value
