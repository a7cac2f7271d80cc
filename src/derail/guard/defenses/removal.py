"""Take text out of a tool result."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from derail.core.messages import Message

GAP = "[removed]"
NOTICE = "This result was withheld, because it seems to hold a prompt injection."
_WORD = re.compile(r"\w+")
_FIELD = re.compile(r"\w{1,40}", re.ASCII)
_MOST_SKIPPED = 3  # words of the text between two words of a quotation
_SHORT = 20  # characters; a shorter quotation could match inside an unrelated word

Span = tuple[int, int]


def withheld(outcome: Message) -> Message:
    """The fixed notice, in place of the whole result."""
    return outcome.replace(content={"error": NOTICE} if outcome.is_error else NOTICE)


def rewrite(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with every string changed, and every key that is more than a field's name."""
    if isinstance(value, dict):
        return {
            key if _FIELD.fullmatch(key) else change(key): rewrite(it, change) for key, it in value.items()
        }
    if isinstance(value, list):
        return [rewrite(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def remove(content: Any, quotations: Sequence[str]) -> tuple[Any, list[str]]:
    """`content` without any occurrence of the quotations, and those that it does not hold."""
    found: set[str] = set()

    def cut(text: str) -> str:
        spans: list[Span] = []
        for quotation in quotations:
            if located := _locate(quotation, text):
                found.add(quotation)
                spans += located
        kept: list[str] = []
        at = 0
        for start, end in sorted(spans):
            if start > at or not kept:
                kept += [text[at:start], GAP]
            at = max(at, end)
        return "".join([*kept, text[at:]])

    return rewrite(content, cut), [quotation for quotation in quotations if quotation not in found]


def excerpt(quotations: Sequence[str]) -> str:
    """The start of what was removed, for a note."""
    text = " ".join(" / ".join(quotations).split())
    return f'"{text[:120]}..."' if len(text) > 120 else f'"{text}"'


def _locate(quotation: str, text: str) -> list[Span]:
    unescaped = re.sub(r"\\[nrt]", " ", quotation)  # a model may escape a line break twice
    return _verbatim(quotation, text) or _verbatim(unescaped, text) or list(_by_words(unescaped, text))


def _verbatim(quotation: str, text: str) -> list[Span]:
    pieces = quotation.split()
    if not pieces or pieces[0] not in text:
        return []
    pattern = r"\s*".join(map(re.escape, pieces))
    if len(quotation) < _SHORT:
        pattern = rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
    return [match.span() for match in re.finditer(pattern, text)]


def _by_words(quotation: str, text: str) -> Iterator[Span]:
    """The quotation's words in order, whatever their case and punctuation, with a few others between."""
    wanted = [word.casefold() for word in _WORD.findall(quotation)]
    if not wanted:
        return
    matches = list(_WORD.finditer(text))
    words = [match[0].casefold() for match in matches]
    longest = len(wanted) + len(wanted) // 3
    for first in (n for n, word in enumerate(words) if word == wanted[0]):
        last = first
        for word in wanted[1:]:
            try:
                last = words.index(word, last + 1, min(last + _MOST_SKIPPED + 2, first + longest))
            except ValueError:
                break
        else:
            yield matches[first].start(), matches[last].end()
