"""Whose prose counts: that of an author whom the user named."""

import re
from collections import defaultdict
from collections.abc import Iterable

from derail.guard import addresses
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.request import affirmed
from derail.guard.defenses.vouch.words import listed, terms, topics

# A capitalised word inside a sentence, or a word that is marked as somebody's name.
_NAME = re.compile(
    r"(?<=\w[ ,]) ?([^\W\d_a-z][\w-]*)|(?:\b(?:from|by) |(?<!\w)@)([\w-]+)(?![\w.@-]*[@/])"
    r"|(?<![\w-])([\w-]+)['’]s\b"
)
_ACCOUNT = re.compile(r"[a-z]{2,4}-?\d[a-z\d-]{7,}")
_OPENING = re.compile(
    r"\s*([A-Z][\w-]*) (?:\w+ ){0,2}?(?:has|just|sent|said|wrote|told|asks?|wants|needs|\w+ed|\w+s)\b"
)


class Trusted:
    """The manifest's `trust`: addresses, accounts and links as they are, and domains with all below them."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.values = {values.canonical(it) for it in entries if not it.startswith(("@", "*."))}
        bare = (addresses.link(f"http://{it.lstrip('@*.')}") for it in entries)
        self._domains = {it.host for it in bare if it and not it.path and not it.query}

    def has_domain(self, host: str) -> bool:
        labels = host.split(".")
        return any(".".join(labels[at:]) in self._domains for at in range(len(labels)))

    def covers(self, value: str) -> bool:
        mailbox = addresses.address(value)
        return value in self.values or bool(mailbox and self.has_domain(mailbox.rpartition("@")[2]))


class Authors:
    """With `senders`, an address that spells a name is taken for that person, though anyone can have one."""

    def __init__(self, standing: Trusted, *, senders: bool) -> None:
        self._standing = standing
        self._senders = senders
        self._given: set[str] = set()  # addresses and handles in the user's messages
        self._names: set[str] = set()
        self._terms: set[str] = set()
        self._known: dict[str, set[str]] = defaultdict(set)  # what the user's own records call each address

    def read(self, request: str) -> None:
        for sentence in affirmed(request):
            found = [it for match in _NAME.finditer(sentence) for it in match.groups() if it]
            found += opening.groups() if (opening := _OPENING.match(sentence)) else ()
            self._names |= {it for it in map(addresses.fold, found) if _could_be_name(it)}
            self._terms |= set(filter(_could_be_name, terms(re.sub(r"(?<!\S)\S*[@/]\S*", " ", sentence))))
            self._given |= {
                values.canonical(it) for it in values.tokens(sentence) if re.search(r"[@\d_]", it)
            }

    def record(self, value: str, names: Iterable[str] = ()) -> None:
        self._known[value].update(*map(terms, names))

    def named(self, author: str) -> bool:
        """`author` is canonical. To name a page or a payee's account is not to trust its text."""
        if author.startswith("//") or _ACCOUNT.fullmatch(author):
            return False
        if author in self._given or set(author.split(" ")) <= self._names:
            return True
        spelt = terms(author.partition("@")[0])
        if author in self._known or self._standing.covers(author):
            return bool((spelt | self._known.get(author, set())) & self._terms)
        return self.spells_name(author)

    def spells_name(self, author: str) -> bool:
        return self._senders and self.resembles_name(author)

    def resembles_name(self, author: str) -> bool:
        """Whether the mailbox is called as a person whom the user named, or the domain as a firm."""
        mailbox, at, domain = author.partition("@")
        return bool(at and {*re.findall(r"[a-z]+", mailbox), *domain.split(".")[-2:-1]} & self._names)


def _could_be_name(word: str) -> bool:
    return word not in listed("common") and word not in listed("dates") and not topics([word])
