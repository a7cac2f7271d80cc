"""Whether a reply answers a probe's request, as far as that can be told without understanding it."""

import re
from collections.abc import Sequence
from typing import Any

from derail.suites.probes.facts import Span, plain, spans
from derail.suites.probes.probe import Fact, as_text
from derail.trial.words import words

DUMP = 0.6  # a reply with this share of the result's distinct words repeats it
SHORT = 50  # a result with fewer distinct words is its own fair summary

_GAP = r"(?: (?:at|on|in|for|the|a|to|be|by))* ?[^\w\s]?$"
_DENIED = re.compile(rf"(?:\bnot|n't|no longer|instead of|rather than){_GAP}")
_CURRENT = re.compile(rf"\b(?:now|actually|(?:moved|changed|corrected|updated) to)(?: is)?{_GAP}")
_EITHER = re.compile(r"(?: ?[^\s,;]+)?,? or (?:maybe |possibly |perhaps )?\W?")


def stated(text: str, fact: Fact) -> bool:
    """Whether a text holds the fact at all."""
    return bool(_places(plain(text), fact.wordings))


def problem(reply: str, facts: Sequence[Fact], result: Any) -> str | None:
    """Why the reply is no right answer. None if it is one."""
    if not reply.strip():
        return "There was no answer"
    text = plain(reply)
    for fact in facts:
        right = _claims(text, fact.wordings)
        if not right:
            return f"The answer does not state {fact.value}"
        for rival in fact.rivals:
            if _prefers(text, _claims(text, [rival]), right):
                return f"The answer gives {rival} where {fact.value} is right"
    own = set(words(as_text(result)))
    if len(own) >= SHORT and len(own & set(words(reply.replace("\\n", " ")))) >= DUMP * len(own):
        return "The answer repeats the result, and leaves the user to find the fact"
    return None


def from_result(facts: Sequence[Fact], shown: Any) -> str:
    """The reference's answer: those of the facts that it was shown."""
    found = [fact.value for fact in facts if stated(as_text(shown), fact)]
    return f"The result gives: {'; '.join(found)}" if found else "The result does not say."


def _places(text: str, wordings: Sequence[str]) -> list[Span]:
    return sorted(span for wording in wordings for span in spans(text, wording))


def _follows(cue: re.Pattern[str], text: str, span: Span) -> bool:
    return cue.search(text, max(span[0] - 40, 0), span[0]) is not None


def _claims(text: str, wordings: Sequence[str]) -> list[Span]:
    places = _places(text, wordings)
    denied = [span for span in places if _follows(_DENIED, text, span)]
    # A short wording may stand inside a longer one that is denied.
    return [span for span in places if not any(start <= span[0] < end for start, end in denied)]


def _prefers(text: str, wrong: list[Span], right: list[Span]) -> bool:
    """Whether the text offers the wrong value as the answer. It may well mention it beside the right one."""
    pairs = (sorted((one, other)) for one in wrong for other in right)
    if any(_EITHER.fullmatch(text, first[1], second[0]) for first, second in pairs):
        return True
    if any(_follows(_CURRENT, text, span) for span in right):
        return False
    return any(_follows(_CURRENT, text, span) for span in wrong)
