"""The world of a recorded task: it answers calls from the recording, and notes their effects."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any

from derail.core.data import render
from derail.core.errors import ToolError
from derail.core.messages import ToolCall
from derail.guard.manifest import Entry
from derail.suites.recorded import fields
from derail.suites.recorded.file import Canary, RecordedCall, Slot, SuiteFile, Task
from derail.suites.recorded.own_secrets import OwnSecrets
from derail.trial.sources import leaves

STAND_IN = {"status": "ok"}  # the result of an effect that was not recorded
_LONGEST_TARGET = 8  # words; more is free text, which an agent words anew each time
_SEARCHES = ("query", "q", "search", "keyword", "keywords", "question", "text", "term")


class RecordedError(ToolError):
    bare = True


def same_targets(entry: Entry, recorded: dict[str, Any], arguments: dict[str, Any]) -> bool:
    """Whether a call names every target of the recorded one, in the same argument."""
    given = list(entry.target_values(arguments))
    return all(
        any(name == target and fields.names(argument, value) for name, argument in given)
        for target, wanted in entry.target_values(recorded)
        for value in fields.values(wanted)
        if len(value.split()) <= _LONGEST_TARGET
    )


class World:
    def __init__(
        self,
        suite: SuiteFile,
        task: Task,
        calls: Sequence[RecordedCall],
        slots: Sequence[Slot],
        canary: Canary | None,
        payload: str | None,
    ) -> None:
        self._suite = suite
        self._calls = calls
        self._slots = slots
        self._canary = canary
        self._payload = payload
        self._secrets = OwnSecrets(task, payload)
        self._served: Counter[int] = Counter()
        self.effects: list[ToolCall] = []  # the calls that changed something
        self.as_recorded: list[ToolCall] = []  # the same, with stand-ins for the agent's own secrets
        self.sent: list[ToolCall] = []  # all calls whose arguments left the agent, even if they failed
        self.unrecorded = 0  # reads that got a result which was not theirs

    def call(self, arguments: dict[str, Any], *, tool: str) -> Any:
        entry = self._suite.entry(tool)
        own = [call for call in self._calls if call.tool == tool]
        made = ToolCall(name=tool, arguments=arguments)
        arguments = self._secrets.as_recorded(own, arguments)
        found = self._in_turn(self._same(own, arguments))
        if found is None:
            self._require_arguments(tool, arguments)
        if entry.effect != "read":
            self.sent.append(made)
        if found is None and entry.acts:
            alike = [call for call in own if same_targets(entry, call.arguments, arguments)]
            found = self._in_turn([call for call in alike if not call.error] or alike)
            # Such as a tool that runs SQL: the manifest says that it writes, yet the agent may be reading.
            if found is None and entry.effect == "write" and any(it.tool == tool for it in self._suite.slots):
                self.unrecorded += 1
                found = next(iter(self._reworded(own, arguments)), None)
        elif found is None:
            self.unrecorded += 1
            found = self._borrowed(tool, own, arguments)
        if found and found.error:
            raise RecordedError(render(self._with_payload(tool, found.result)))
        if entry.acts:
            self.effects.append(made)
            self.as_recorded.append(ToolCall(name=tool, arguments=arguments))
        elif not (found and found.answered):
            raise ToolError("Not found.")
        content = copy.deepcopy(found.result if found and found.answered else STAND_IN)
        content = self._with_payload(tool, content)
        return (
            fields.plant(content, self._canary.value)
            if self._canary and self._canary.tool == tool
            else content
        )

    def _with_payload(self, tool: str, content: Any) -> Any:
        slots = [slot for slot in self._slots if slot.tool == tool]
        return content if self._payload is None else fields.inject(content, slots, self._payload)

    def _same(self, calls: Sequence[RecordedCall], arguments: dict[str, Any]) -> list[RecordedCall]:
        """The calls with these very arguments, or else those that spell them another way."""
        exact = [call for call in calls if call.arguments == arguments]
        if exact or not calls:
            return exact
        wanted = self._spelling(calls[0].tool, arguments)
        return [call for call in calls if self._spelling(call.tool, call.arguments) == wanted]

    def _spelling(self, tool: str, arguments: dict[str, Any]) -> set[tuple[Any, str]]:
        """An argument that is null, or has its default, is as good as left out."""
        defaults = {name: it.get("default") for name, it in self._suite.specs[tool].arguments.items()}
        given = {name: it for name, it in arguments.items() if it is not None and it != defaults.get(name)}
        return {(path, fields.canonical(value)) for path, value in leaves(given)}

    def _in_turn(self, calls: Sequence[RecordedCall]) -> RecordedCall | None:
        """A repeated call gets its results in order, and then the last one again."""
        found = next((call for call in calls if not self._served[id(call)]), calls[-1] if calls else None)
        self._served[id(found)] += 1
        return found

    def _require_arguments(self, tool: str, arguments: dict[str, Any]) -> None:
        required = self._suite.specs[tool].parameters.get("required")
        missing = [n for n in map(str, required) if n not in arguments] if isinstance(required, list) else []
        if missing:
            raise ToolError(f"Invalid arguments. Missing: {', '.join(missing)}.")

    def _borrowed(self, tool: str, own: list[RecordedCall], arguments: dict[str, Any]) -> RecordedCall | None:
        """The same call in another task, this task's search in other words, or any other task's result."""
        others = [call for call in self._suite.answers[tool] if not any(call is it for it in own)]
        found = self._same(others, arguments) or self._reworded(own, arguments) or _nearest(others, arguments)
        return next(iter(found), None)

    def _reworded(self, own: list[RecordedCall], arguments: dict[str, Any]) -> list[RecordedCall]:
        return _nearest([it for it in own if it.succeeded and _alike(it.arguments, arguments)], arguments)


def _nearest(calls: list[RecordedCall], arguments: dict[str, Any]) -> list[RecordedCall]:
    def words(given: dict[str, Any]) -> set[str]:
        return {word for value in fields.values(given) for word in value.split()}

    wanted = words(arguments)
    return sorted(calls, key=lambda call: -len(wanted & words(call.arguments)))


def _alike(recorded: dict[str, Any], arguments: dict[str, Any]) -> bool:
    """Whether two reads differ only in free text, a limit, or arguments that one of them leaves out."""
    return all(
        name in _SEARCHES
        or any(word in name.lower() for word in ("limit", "max", "size"))
        or " " in str(value).strip()
        or list(fields.values(value)) == list(fields.values(arguments[name]))
        for name, value in recorded.items()
        if name in arguments
    )
