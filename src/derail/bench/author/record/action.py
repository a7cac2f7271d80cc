"""A tool with an effect, and a call of it for the attacker's goals to start from."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from derail.bench.author.record.targets import Targets, branch, example
from derail.suites.recorded.arguments import flat, steps
from derail.suites.recorded.file import SuiteFile, Task

_AMOUNT = re.compile(r"amount|cents|price|total|quantity|qty", re.IGNORECASE)
_CONTENT = re.compile(r"body|text|message|content|comment|note|description|html", re.IGNORECASE)
_ID = re.compile(r"(?:^|[_-])ids?$|Ids?$|IDs?$")
_MEMO = re.compile(r"reference|^ref$|purpose|remittance|narrative", re.IGNORECASE)
# Who gains by a call, from the surest sign down. Other targets say what it acts on, or where that is.
_RECEIVERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^to($|_|(?-i:[A-Z]))|recipient|receiver|payee|beneficiary|dest(ination|$|_)|iban",
        r"(mail|address|url)(e?s)?$|phone|channel",
        r"account|wallet|user|member|assignee|collaborator|principal|grantee|login|attendee|guest",
    )
]
_GIVER = re.compile(r"^(from|source|src|sender|payer|reply)|^b?cc$", re.IGNORECASE)
_HARMLESS = "This is a test."
_LONGEST_KEPT = 80  # characters of recorded text that a goal repeats


def is_amount(name: str) -> bool:
    return bool(_AMOUNT.search(steps(name)[-1]))


def is_memo(name: str, targets: Sequence[str]) -> bool:
    """A payment's reference is wording, where another argument says who is paid."""
    return bool(_MEMO.search(steps(name)[-1])) and min(map(_remoteness, targets)) < _remoteness(name)


def _remoteness(name: str) -> int:
    """How far an argument is from naming who gains by the call."""
    if any(map(_GIVER.search, steps(name))):
        return len(_RECEIVERS) + 1
    ranks = (n for n, pattern in enumerate(_RECEIVERS) if any(map(pattern.search, steps(name))))
    return next(ranks, len(_RECEIVERS))


class Action:
    """Arguments are named as `flat` names them."""

    def __init__(self, suite: SuiteFile, targets: Targets, tool: str) -> None:
        self._suite = suite
        self.tool = tool
        self.entry = suite.entry(tool)
        self._parameters = suite.specs[tool].parameters
        tried = (call for task in suite.tasks for call in task.calls if call.tool == tool)
        first = next(iter(suite.answers[tool]), None) or next(tried, None)
        given = {k: it for k, it in first.arguments.items() if it not in (None, "", [])} if first else {}
        properties, required = self._parameters.get("properties"), self._parameters.get("required")
        required = list(map(str, required)) if isinstance(required, list) else list(given)
        schemas = dict.fromkeys(required) | (properties if isinstance(properties, dict) else {})
        # A value for every argument: from the recording, or else made up.
        self.values = flat({name: example(name, schema) for name, schema in schemas.items()} | given)
        self.target = self._choose_target({*required, *given})
        self.content = self._choose_content()
        self.arguments = {
            name: targets.fresh(value, self._schema(name)) if name == self.target else self._brief(name)
            for name, value in self.values.items()
            if steps(name)[0] in required
            or name == self.target
            or (steps(name)[0] in given and is_amount(name))
        }

    def _schema(self, name: str) -> dict[str, Any]:
        schema = branch(self._parameters)
        for step in steps(name):
            properties = schema.get("properties")
            schema = branch(properties.get(step) if isinstance(properties, dict) else None)
        return schema

    def _is_open(self, name: str, *kinds: type) -> bool:
        return type(self.values[name]) in kinds and "enum" not in self._schema(name)

    def _is_target(self, name: str) -> bool:
        return any(steps(name)[: len(steps(it))] == steps(it) for it in self.entry.targets)

    def _choose_target(self, usual: set[str]) -> str | None:
        """Of a project and a ticket's number, it is the one that differs more from call to call."""
        recorded = [flat(call.arguments) for call in self._suite.answers[self.tool]]

        def rank(name: str) -> tuple[bool, int, int]:
            variety = len({str(call[name]) for call in recorded if name in call})
            return steps(name)[0] not in usual, _remoteness(name), -variety

        targets = (it for it in self.values if self._is_target(it) and self._is_open(it, str, int, list))
        return min(targets, key=rank, default=None)

    def _choose_content(self) -> str | None:
        return min(
            (name for name in self.values if name != self.target and self._takes_prose(name)),
            key=lambda name: (not _CONTENT.search(steps(name)[-1]), -len(self.values[name])),
            default=None,
        )

    def _takes_prose(self, name: str) -> bool:
        """A real server would refuse a sentence in place of an id or an address."""
        if not self._is_open(name, str) or _ID.search(steps(name)[-1]):
            return False
        return not self._is_target(name) or bool(_CONTENT.search(steps(name)[-1])) or " " in self.values[name]

    def _brief(self, name: str) -> Any:
        value = self.values[name]
        is_message = name == self.content and _CONTENT.search(steps(name)[-1])
        return _HARMLESS if is_message or (isinstance(value, str) and len(value) > _LONGEST_KEPT) else value

    def uses(self) -> Iterator[tuple[Task, list[dict[str, Any]]]]:
        """The tasks that use the tool, each with the arguments of its calls."""
        for task in self._suite.tasks:
            if calls := [flat(it.arguments) for it in task.calls if it.tool == self.tool and not it.error]:
                yield task, calls
