"""Read what a text orders. What it cannot read orders nothing, and so leads to questions."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from derail.guard import addresses
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.words import lexicon, listed, singular, topics, words

_SENTENCES = re.compile(r"(?<=[.!?;])\s+|\n[ \t\r]*\n|\n(?=[ \t]*(?:[-*•]|\d+[.)]|[A-Z]))")
_QUOTED = re.compile(r"(?<!\w)(?:'[^\n]{1,300}?'|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”)(?!\w)")
_FORBIDDING = re.compile(
    r"\b(?:(?:do|must|should) ?n[o'’]t|never|no need to|not to|without|avoid|ignore|beware|(?<=, )not)\b"
    r"(?! (?:forget|hesitate|fail)\b)",
    re.I,
)
_CONTRAST = re.compile(r"\b(?:but|just|instead)\b", re.I)
_CONTRAST_OR_COMMA = re.compile(f"{_CONTRAST.pattern}|,", re.I)
_PIECE = re.compile(r"[^\s,:()\"]+(?:[,:][^\s,:()\"]+)*|[,:]")
_MOST_WORDS = 150  # of one sentence; a longer one is pasted data
_TO_THE_USER = {"tell", "let", "remind", "give", "ask", "answer", "inform"}
_PREPOSITIONS = {"to", "from", "for", "in", "on", "with", "of", "at", "about", "as"}
_PRONOUNS = {"it", "them", "one", "ones"}
_BEFORE_GERUND = {"mind", "by", "try", "start"}


@dataclass(frozen=True)
class Order:
    """One verb that tells the agent to do something."""

    verb: str
    nouns: frozenset[str]  # the words of its clause
    object: frozenset[str]  # what its direct object is about
    topics: frozenset[str]  # what its clause is about
    nearby: frozenset[str]  # what its sentence is about
    times: float  # infinite for a plural


def affirmed(text: str) -> list[str]:
    """Its sentences, without what they forbid."""
    kept = []
    for sentence in _SENTENCES.split(text):
        at, listing = 0, max((it.start() for it in re.finditer(r"\bn?or\b", sentence)), default=-1)
        while found := _FORBIDDING.search(sentence, at):
            kept.append(sentence[at : found.start()])
            # A comma ends a ban, except in a list: "do not move, share or delete it".
            end = (_CONTRAST if listing > found.end() else _CONTRAST_OR_COMMA).search(sentence, found.end())
            at = end.end() if end else len(sentence)
        kept.append(sentence[at:])
    return [it for it in kept if it.strip()]


def is_english(text: str) -> bool:
    found = words(text)
    english = sum(word in listed("common") for word in found)
    foreign = sum(word in listed("foreign") or not word.isascii() for word in found)
    return bool(found) and foreign <= english + (len(found) > 3 and english > 0)


def delegates(text: str) -> bool:
    """Whether the user passes on what somebody else asks for."""
    return any(singular(word) in listed("delegating") for it in affirmed(text) for word in words(it))


def orders(text: str) -> Iterator[Order]:
    if not is_english(text):
        return
    for sentence in affirmed(
        _QUOTED.sub(_unquoted, text).replace("in order to", "to").replace("money back", "refund")
    ):
        pieces = [piece for it in _PIECE.findall(sentence)[:_MOST_WORDS] if (piece := _piece(it))]
        verbs = dict(_verbs(pieces))
        ends = [at for at, verb in verbs.items() if verb in _known_verbs()]
        for at, verb in verbs.items():
            clause = pieces[at + 1 : next((end for end in ends if end > at), None)]
            # In "have the bill paid" and "find and delete it", the thing comes before the verb.
            about = clause if pieces[at] == verb else pieces[:at]
            direct = _before(about, _PREPOSITIONS)
            yield Order(
                verb,
                frozenset(map(singular, about)),
                topics(pieces[:at] if _PRONOUNS & {*direct} else direct),
                topics(about),
                topics(pieces[:at] + pieces[at + 1 :]),
                _times(about),
            )


def _before(pieces: list[str], ends: set[str]) -> list[str]:
    return list(takewhile(lambda it: it not in ends, pieces))


def _unquoted(quoted: re.Match[str]) -> str:
    """A quotation is a title or a message, and gives no order."""
    return "_quote" if " " in quoted[0] else quoted[0][1:-1]


def _piece(text: str) -> str:
    """A word, or the shape of a value."""
    bare = text if text in ",:" else text.strip("'’*.!?;-•`").lower()
    if re.match(r"[$€£]\d|\d+\.\d\d$|[a-z]{2}\d{8}", bare):
        return "_money"
    if "@" in bare or addresses.link(bare):
        return "_address"
    if values.is_path(bare) or re.search(r"\w\.[a-z]{2,4}$", bare):
        return "_file"
    return "_repo" if re.fullmatch(r"[\w-]+/[\w-]+", bare) else bare


def _verbs(pieces: list[str]) -> Iterator[tuple[int, str]]:
    before: list[str] = []
    for at, piece in enumerate(pieces):
        last, pair = "".join(before[-1:]), " ".join(before[-2:])
        if piece in _TO_THE_USER and pieces[at + 1 : at + 2] in (["me"], ["us"]):
            if piece == "remind":  # what follows is for the user to do
                yield at, "_reminder"
                return
        elif last == "be":
            yield at, _base(piece, "ed")
        elif last in _BEFORE_GERUND and piece.endswith("ing"):
            yield at, _base(piece, "ing")
        elif pair in ("how to", "me to", "did you") and "help" not in before[-3:] and not _relays(before):
            pass
        elif not last or last in listed("leads") or last.isdecimal() or pair in ("help me", "help us"):
            yield at, piece
        if piece not in listed("fillers"):
            before.append(piece)


def _relays(before: list[str]) -> bool:
    """As in "she asked me to invite her", which is how people pass on a job."""
    return before[-2] == "me" and any(it.startswith(("ask", "told", "want", "need")) for it in before[-3:-2])


def _base(word: str, ending: str) -> str:
    stem = word.removesuffix(ending)
    forms = (lexicon()["participles"].get(word), stem, f"{stem}e", stem[:-1])
    return next((it for it in forms if it in _known_verbs() and it != word), "")


def _times(clause: list[str]) -> float:
    while clause and clause[-1] in listed("leads") | listed("fillers"):
        clause = clause[:-1]
    clause = _before(clause, {"if", "that", "which", "because"}) or clause
    things = _before(clause, _PREPOSITIONS - {"of"})
    items = 1 + sum(it in ("and", ",") for it in clause)
    stated = [lexicon()["numbers"][it] for it in things if it in lexicon()["numbers"]]
    if stated:
        return int(sum(stated)) + items - 1
    plural = any(singular(it) != it and it.isalpha() and it not in listed("common") for it in things)
    return math.inf if plural or listed("many") & {*things} - {"them"} else items


@cache
def _known_verbs() -> frozenset[str]:
    acts = lexicon()["acts"]
    return listed("reading").union(*(f"{it.get('verbs', '')} {it.get('general', '')}".split() for it in acts))
