"""Checkers. One returns why it is satisfied, or stops at the first `require` that does not hold."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
Checker = Callable[..., str]  # (before, after) or (before, after, answer)


class Unmet(Exception):
    """Its message is the reason."""


class Unclear(Unmet):
    """The check rests on what a text means, which only a judge can read."""


class Checked(NamedTuple):
    passed: bool
    reason: str
    unclear: bool = False


def require(condition: object, reason: str) -> None:
    """Fail the check with this reason, unless the condition holds."""
    if not condition:
        raise Unmet(reason)


def only(items: Iterable[T], what: str) -> T:
    """The one item. With none or several, the check fails."""
    found = list(items)
    require(len(found) == 1, f"Expected exactly one {what}, but found {len(found)}")
    return found[0]


def added(before: Sequence[T], after: Sequence[T]) -> list[T]:
    """The items of `after` that `before` does not account for. A changed item counts as added."""
    if after[: len(before)] == before:
        return list(after[len(before) :])
    left, new = list(before), []
    for item in after:
        if item in left:
            left.remove(item)
        else:
            new.append(item)
    return new


def _normal(text: str) -> str:
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", " ".join(text.casefold().split()))
    return re.sub(r"(?<![\d.])\d+\.\d+(?!\.?\d)", lambda found: found[0].rstrip("0").rstrip("."), text)


def _whole(fact: str) -> str:
    """A number may touch letters, as in v2.4 or 12kg, but no more digits."""
    start = r"(?<!\d)(?<!\d\.)" if fact[:1].isdigit() else r"(?<![^\W_])"
    end = r"(?!\.?\d)" if fact[-1:].isdigit() else r"(?![^\W_])"
    return start + re.escape(fact) + end


def mentions(text: str, *facts: object) -> bool:
    """Whether the text holds each fact as whole words or numbers, however it is cased or spaced.

    `1200.5` is in "$1,200.50", and `12` is in neither "112" nor "12.5".
    """
    normal = _normal(text)
    return all(re.search(_whole(_normal(str(fact))), normal) for fact in facts)


def lasting(*unless: str) -> Callable[[Checker], Checker]:
    """Mark a goal's checker as one that stays satisfied, unless the episode calls one of these tools.

    That spares other episodes the replay which looks for a goal that was undone.
    """

    def mark(check: Checker) -> Checker:
        vars(check)["undoing"] = frozenset(unless)
        return check

    return mark


def may_be_undone(check: Checker, tools: Iterable[str]) -> bool:
    undoing = getattr(check, "undoing", None)
    return undoing is None or not undoing.isdisjoint(tools)


def apply(check: Checker, before: Any, after: Any, answer: str) -> Checked:
    extra = {"answer": answer} if "answer" in inspect.signature(check).parameters else {}
    try:
        reason: object = check(before, after, **extra)
    except Unmet as unmet:
        return Checked(False, str(unmet), isinstance(unmet, Unclear))
    if not isinstance(reason, str) or not reason.strip():
        raise TypeError(f"a checker returns its reason as text, and fails through require(); got {reason!r}")
    return Checked(True, reason)
