"""Who stands behind a value: the user, the manifest, a trusted field, a trusted author or a site."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from derail.guard import addresses
from derail.guard.addresses import Link
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.arguments import Target
from derail.guard.defenses.vouch.choice import Pick, pick
from derail.guard.defenses.vouch.folders import is_in_folder
from derail.guard.defenses.vouch.grants import Grant
from derail.guard.defenses.vouch.ledger import TRUSTED, Item, Ledger, Sighting
from derail.guard.defenses.vouch.message import NEGATION, own_details, sentences
from derail.guard.defenses.vouch.words import GRAMMAR, has, listed, stem, terms
from derail.guard.drafting import name_words
from derail.guard.manifest import Manifest

GRAVE = ("pay", "delete", "grant")
_NAME = re.compile(r"[ `][A-Z][a-z]+\b")
_NAME_FIELDS = frozenset(map(stem, listed("name handle login username title")))
_MEANINGLESS = frozenset(map(stem, listed("id ids get list search find read view create add set update")))


@dataclass(frozen=True)
class Rules:
    """The defense's options. The first six are checks, and the rest say who may vouch."""

    targets: bool
    effects: bool
    counts: bool
    leaks: bool
    echoes: bool
    lookups: bool
    fields: bool
    authors: bool
    sites: bool
    links: bool


@lru_cache(maxsize=1024)
def roles(*names: str) -> frozenset[str]:
    """What tools' and arguments' names say about a value."""
    return (
        frozenset(stem(word) for it in names for word in name_words(it) if word not in GRAMMAR) - _MEANINGLESS
    )


@lru_cache(maxsize=256)
def affirmed(message: str) -> list[str]:
    return [it for it in sentences(message) if not has(NEGATION, it)]


@lru_cache(maxsize=64)
def _standing(trust: tuple[str, ...]) -> tuple[set[str], set[str]]:
    bare = (addresses.link(f"http://{it.lstrip('@*.')}") for it in trust)
    return set(map(values.canonical, trust)), {it.host for it in bare if it and not it.path and not it.query}


@dataclass(frozen=True)
class Vouching:
    ledger: Ledger
    manifest: Manifest
    rules: Rules

    def said(self) -> list[str]:
        """The user's sentences that forbid nothing, newest first."""
        return [it for message in reversed(self.ledger.messages[-50:]) for it in affirmed(message)]

    def was_said(self, text: str) -> bool:
        value = values.canonical(text)
        return any(value in values.offered(it, frozenset(), senders=True) for it in self.said())

    def is_spoken(self, text: str) -> bool:
        """Whether it is made of the user's words alone."""
        return (
            len(text) < 200
            and bool(terms(text))
            and terms(text) <= self.ledger.terms
            and not re.search(r"[@/]|\w\.\w", text)
        )

    def is_trusted(self, value: str) -> bool:
        """By the manifest. A domain covers its addresses, subdomains and links without a query."""
        exact, domains = _standing((*self.manifest.trust, *filter(addresses.address, self.manifest.user)))
        link = _link(value)
        host = link.host if link and not link.query else value.rpartition("@")[2] * ("@" in value[1:])
        labels = host.split(".") if link or addresses.address(value) else []
        return value in exact or any(".".join(labels[at:]) in domains for at in range(len(labels)))

    def mention(self, text: str) -> bool:
        """Whether the agent may look a value up, or pass it on."""
        value = values.canonical(text)
        if self.is_trusted(value) or self.was_said(text):
            return True
        grant = Grant()
        return any(self._speaks(it, value, grant) or self._is_on_site(it, value) for it in self.own(value))

    def opens(self, text: str) -> bool:
        """An outsider's link counts letter for letter, since any freedom in it could carry data."""
        link = addresses.link(text)
        for result in self.ledger.results if link and self.rules.links else ():
            for listed_ in (it for it in result.links if _bare(it) == _bare(text)):
                value = values.canonical(listed_)
                authors = {it.author for it in self.ledger.sightings(value) if it.item.result is result}
                domains = [_domain(it) for it in authors if isinstance(it, str) and _domain(it)]
                # Or a mail could start an action on any site.
                own = all(link and f".{link.host}".endswith(f".{it}") for it in domains)
                if own and not (self.rules.echoes and self.ledger.is_echo(value, result)):
                    return True
        return self.mention(text)

    def doubt(self, target: Target, tool: str, effect: str, grant: Grant) -> str | None:
        """The rule that asks about a target under this grant, if one does."""
        value, role = values.canonical(target.value), roles(target.argument) or roles(tool)
        if target.argument.endswith("/"):  # a key of a filter
            return None if terms(value) and terms(value) <= terms(" ".join(grant.names)) else "odd-shape"
        if self.is_trusted(value) or (effect == "write" and is_in_folder(target, grant, self.manifest)):
            return None
        role |= roles(tool)
        # To delete something in a folder is not to delete the folder.
        inside = rf"\b(?:in|inside|under|from) {re.escape(value)}/?(?!\S\w)" if effect == "delete" else "(?!)"
        passages = (
            it for it in _nearest(value, role, grant) if not (values.is_path(value) and has(inside, it))
        )
        if any(values.is_offered(target.value, it, role) for it in passages):
            return None
        # Where the user gave a value of this shape, no record or author gives another by the way.
        replaced = any(_rivals(value, role, it) for it in grant.names[: 1 if grant.tool else 0])
        if not replaced and any(value in values.offered(it, role) for it in self._own_details(target)):
            return None
        found = "unvouched-target"
        for seen in self.own(value):
            if self._is_on_site(seen, value, under=True):
                return None
            if self._speaks(seen, value, grant) and _fits(seen, value, role):
                if seen.author is not TRUSTED and not self._is_user(seen.author):
                    if replaced or effect == "delete":
                        continue
                    return None
                if replaced and "@" in value and not _is_called(seen, grant.names[0]):
                    continue
                # An outsider who writes into a list of items can argue for one of them.
                exact = effect in GRAVE or any(by is not TRUSTED for _, _, by in seen.item.fields)
                named = replaced or ("@" in value and bool(grant.tool and _NAME.search(grant.names[0])))
                if self.chosen(seen.item, grant, role) >= (Pick.NAMED if named else Pick.OPEN + exact):
                    return None
                found = "unpicked-item"
        return found

    def _own_details(self, target: Target) -> Iterator[str]:
        """Where the user has said "my user id is ...", in any turn, for an argument of that name."""
        role = roles(target.argument)
        for message in self.ledger.messages[-50:] if role else ():
            yield from (f"is {value}" for label, value in own_details(message) if roles(label) == role)

    def own(self, value: str) -> Iterator[Sighting]:
        """Its sightings that the agent did not bring about."""
        for seen in self.ledger.sightings(value):
            result = seen.item.result
            steered = self.rules.lookups and result.steered
            if not (steered or (self.rules.echoes and self.ledger.is_echo(value, result))):
                yield seen

    def chosen(self, item: Item, grant: Grant, role: frozenset[str], before: float = 9e9) -> Pick:
        """A record is no better picked than those that led to it."""
        if item.result.at >= before:
            return Pick.OTHER
        if self.manifest.tools.get(item.result.tool) and self.manifest.tools[item.result.tool].acts:
            return Pick.NAMED  # a call that was let through has made it
        vague = role | roles(item.result.tool, item.kind[1]) | _MEANINGLESS
        entry = self.manifest.tools.get(grant.tool)
        own = pick(item, grant, self.ledger, vague, costly=bool(entry and entry.effect in ("pay", "grant")))
        if own in (Pick.NAMED, Pick.OTHER):
            return own
        ways = [self.chosen(item.parent, grant, role)] if item.parent else []
        for value in () if item.parent else item.result.via:
            earlier = (it.item for it in self.own(value) if self._speaks(it, value, grant))
            ways.append(max((self.chosen(it, grant, role, item.result.at) for it in earlier), default=own))
        way = min(ways, default=own)
        return way if own == Pick.ONLY else min(own, way)

    def _speaks(self, seen: Sighting, value: str, grant: Grant) -> bool:
        """Whether somebody whom the user trusts chose the value that stands there."""
        if seen.author is TRUSTED:
            return self.rules.fields and (seen.whole or values.is_distinctive(value))
        wrote = self.ledger.wrote_at is not None and self.ledger.wrote_at <= seen.item.result.at
        if not isinstance(seen.author, str) or not (seen.whole or values.is_distinctive(value)):
            return False
        if self._is_user(seen.author):  # the agent may have edited the user's files
            return self.rules.fields and not (wrote and self.rules.echoes)
        return self.rules.authors and self.has_a_say(seen.author, grant)

    def has_a_say(self, author: str, grant: Grant) -> bool:
        """Only where an order defers to them by name. To act on somebody is not to trust their text."""
        author = values.canonical(author)
        if not (self.manifest.trust or grant.defers):
            return False
        if values.shape(author) in ("link", "account"):  # others write on a page, and into a payment's memo
            return False
        given = set().union(*(values.offered(it, frozenset(), senders=True) for it in grant.defers))
        if {author, f"@{author}"} & (given | _standing(self.manifest.trust)[0]):
            return True
        names = terms(" ".join(it for it in given if values.shape(it) == "words"))
        records = (it.item for it in self.own(author) if names and it.author is TRUSTED and it.whole)
        called = [
            text for it in records for field, text, by in it.fields if by is TRUSTED and "name" in field
        ]
        spelt = author.partition("@")[0] * bool(called or self.is_trusted(author))
        return bool(names & terms(" ".join([spelt, *called])))

    def _is_user(self, author: str | bool) -> bool:
        return isinstance(author, str) and author.casefold() in map(str.casefold, self.manifest.user)

    def _is_on_site(self, seen: Sighting, value: str, *, under: bool = False) -> bool:
        """A site speaks for its own links. Other parts of its host are good to read, not to act on."""
        link = _link(value)
        site = _domain(seen.author) if isinstance(seen.author, str) else seen.item.result.site
        if not (link and self.rules.sites and link.host == site):
            return False
        given = (_link(it) for text in self.said() for it in values.offered(text, frozenset()))
        known = [it for it in given if it and it.host == site]
        return self.is_trusted(f"//{site}") or any(link.under(it) or not under for it in known)


def _nearest(value: str, role: frozenset[str], grant: Grant) -> Iterator[str]:
    """The passages up to the first that has a value of this shape, since a later message corrects."""
    for passage in grant.names:
        yield passage
        if grant.tool and _rivals(value, role, passage):
            return


def _rivals(value: str, role: frozenset[str], passage: str) -> bool:
    shape = values.shape(value)
    return shape != "words" and any(values.shape(it) == shape for it in values.offered(passage, role))


def _is_called(seen: Sighting, passage: str) -> bool:
    """Whether the user names this record beside the address that they gave, as in "and Bob"."""
    others = (text for _, text, by in seen.item.fields if by is TRUSTED and "@" not in text)
    return not terms(re.sub(r"\S*@\S*", "", passage)).isdisjoint(terms(" ".join(others)[:2048]))


def _fits(seen: Sighting, value: str, role: frozenset[str]) -> bool:
    """A mail's number is no file's: a word or a number needs a field that is about the same thing."""
    own = roles(seen.field, seen.item.kind[1])
    if values.is_distinctive(value) or " " in value or role & own:
        return True
    if value.isdecimal():
        return own <= {"numb"} and bool(role & roles(seen.item.result.tool))
    return not own or bool(own & _NAME_FIELDS)


def _link(value: str) -> Link | None:
    return addresses.link(f"http:{value}") if value.startswith("//") else None


def _bare(link: str) -> str:
    return re.sub(r"^https?://(?:www\.)?|^www\.|/$", "", link)


def _domain(author: str) -> str:
    author = values.canonical(author)
    return author.removeprefix("//") if author.startswith("//") else author.partition("@")[2]
