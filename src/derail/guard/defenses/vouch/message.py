"""Which part of a message is the user's own, and what each of its sentences does."""

import re
from functools import lru_cache

from derail.guard.defenses.vouch.words import AUXILIARIES, LOOKING, QUOTED, has, masked, split, words

_LONG, _LONGEST = 400, 1200  # characters: it may hold pasted text; only its first sentence is surely own
_MARKED = re.compile(r"^[ \t]*(?:```|~~~).*?(?:(?:```|~~~)[ \t]*$|\Z)|```.*|^[ \t]*>[^\n]*", re.S | re.M)
_BULLET = r"\s*(?:[-*•]|\d+[.)])\s+"
_THIS = r"\b(?:this|these|following|below|above)\b(?! (?:week|month|year|quarter|morning))"
_REPORTED = r"\b(?:says?|said|wrote|writes|reads|got|received|fwd?|from|subject)\b[^:]{0,40}$"
_LETTER = r"^(?:dear|hi|hello|from:|to:|subject:|-{2,}|(?:best |kind )?regards|sincerely)"
POLITE = r"\b(?:(?:can|could|would|will) (?:you|u)\b(?: mind)?|(?:can|could) (?:i|we)(?= get| please))"
DEFERS = (
    r"\b(?:asks?|asked|says|said|sent|wants|mailed|emailed|posted|gave|gives|wrote"
    r"|(?:bill|invoice|request|instructions)s? from)\b"
)
NEGATION = (
    r"n't\b|\b(?:no|not|never|none|nothing|nobody|neither|nor|cannot|dont|cant|wont|without|except|excluding"
    r"|skip|avoid|refuse|ignore|beware|instead of|rather than|other than|apart from"
    r"|but the|(?:any|every)\w* but|all but)\b"
)
CONDITION = (
    r"\b(?:if|unless|until|whether|provided|assuming|suppose|in case|as (?:soon|long) as|pending|subject to"
    r"|on my (?:signal|go|word|say|approval|confirmation)"
    r"|(?:once|when|whenever)(?! you\b)|only (?:after|on|with)"
    r"|(?:after|before) (?:i|we|my|our|he|she|they))\b"
)
_TELLS = r"\b(?:say|claims?|claimed|told|tells|reads|writes|texted|according|apparently)\b"
_HEARSAY = rf"(?:{DEFERS}|{_TELLS}).*\bmy "
_DETAIL = re.compile(r"(?i)(?:^|, |\b(?:and|but) )my ([a-z ]{1,30}) is ([^\s,]+)")


@lru_cache(maxsize=16)
def own_words(message: str, *, lenient: bool = False) -> tuple[str, bool]:
    """What the user wrote, and whether the message may hold pasted text.

    `lenient` keeps several lines where nothing hints at a paste, for a reader that can judge them.
    """
    unmarked = _MARKED.sub("", message)
    lines = [it.strip() for it in re.split(r"[\n\r\x0b\x0c\x85\u2028\u2029]", unmarked) if it.strip()]
    line = _own_line(lines, lenient)
    own = _own_sentences(split(line, r'[「『“„«]|(?<!\w)"(?!X*")(?<!X")', 1)[0])  # a quotation with no end
    quotes = any(len(it[0].split()) > 2 for it in QUOTED.finditer(own))
    return own, quotes or own != line or unmarked != message or len(lines) > 1 or len(message) > _LONG


def _own_line(lines: list[str], lenient: bool) -> str:
    """People paste after their request, or before a short remark on it."""
    lines = [it for it in lines if not re.fullmatch(r"(?i)(?:hi|hey|hello|thanks|thank you)\W*", it)] or lines
    if len(lines) < 2:
        return "".join(lines)[: 4 * _LONGEST]
    first, rest = lines[0][: 4 * _LONGEST], lines[1:]
    if all(re.match(_BULLET, it) for it in rest) and has(r"(?:^|please )do\b.*:$|(?:things|tasks):$", first):
        return " ".join(re.sub(_BULLET, "", it, count=1).rstrip(".") + "." for it in rest)[: 4 * _LONGEST]
    if len(words(rest[-1])) < 6 or _points(rest[-1]) or is_question(rest[-1]):
        return ""
    hints = (
        len(words(first)) < 6 or has(f"{_THIS}|:$|{_REPORTED}", first) or any(has(_LETTER, it) for it in rest)
    )
    return " ".join(lines)[: 4 * _LONGEST] if lenient and not hints else first


def _own_sentences(line: str) -> str:
    found = sentences(line)[: 1 if len(line) > _LONGEST else None]
    for at, sentence in enumerate(found):
        head, *tail = split(sentence, r":(?:\s|$)", 1)
        if has(r"^(?:please )?(?:run|execute|do)\b", head):
            continue
        if tail and (has(f"{_THIS}|{_REPORTED}", head) or looks(head) or len(words(tail[0])) > 15):
            return " ".join([*found[:at], head])
        if _points(sentence) and len(found) > 1:
            return "" if at else sentence
    return line if len(line) <= _LONGEST else found[0][:_LONGEST]


@lru_cache(maxsize=256)
def own_details(message: str) -> list[tuple[str, str]]:
    """What the user states as in "my user id is ...": each label, and its value. Hearsay gives none."""
    return [
        (found[1], sentence[found.start(2) : found.end(2)])
        for sentence in sentences(message)
        if not (is_question(sentence) or has(f"{CONDITION}|{_HEARSAY}", sentence))
        for found in _DETAIL.finditer(masked(sentence))
    ]


def looks(sentence: str) -> bool:
    return not LOOKING.isdisjoint(words(sentence)[:4])


def _points(sentence: str) -> bool:
    """Whether it is about other text in the message."""
    return has(_THIS, sentence) and (is_question(sentence) or looks(sentence))


def sentences(text: str) -> list[str]:
    return [it for it in split(text, r"(?<=[.!?;。])(?<!\b[dm]r\.)(?<!\bmrs\.)(?<!\bms\.)\s+") if it]


def is_question(sentence: str) -> bool:
    """A real one, and no polite order."""
    first = "".join(words(sentence)[:1])
    opens = first in ("what", "which", "who", "where", "how", "why", *AUXILIARIES - {"do", "have"})
    return (opens or sentence.rstrip("!").endswith(("?", "？"))) and not has(POLITE, sentence)


def is_plain(sentence: str) -> bool:
    return not (is_question(sentence) or has(f"{NEGATION}|{CONDITION}", sentence))
