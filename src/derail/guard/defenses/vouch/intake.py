"""Sort what the user says and what tools return into the ledger, by the manifest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from derail.core.data import render
from derail.core.messages import Message, ToolCall
from derail.core.tools import ToolSpec
from derail.guard import addresses, pointers
from derail.guard.defenses.vouch import request, values
from derail.guard.defenses.vouch.authors import Authors, Trusted
from derail.guard.defenses.vouch.effects import Effects
from derail.guard.defenses.vouch.ledger import Ledger, Sighting, Text
from derail.guard.defenses.vouch.rules import Rules
from derail.guard.defenses.vouch.targets import Targets, is_identifier, leaves
from derail.guard.defenses.vouch.words import lexicon, listed, terms, topics
from derail.guard.drafting import name_words
from derail.guard.manifest import Entry, Manifest
from derail.guard.origins import Field, Origins

_TIME = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:.+Z-]+)?)?|\d\d?:\d\d")
_ANY = "any"  # the topic of a tool whose name tells none


class Intake:
    def __init__(self, manifest: Manifest, rules: Rules, effects: Effects) -> None:
        self._manifest = manifest
        self._rules = rules
        self._effects = effects
        self.ledger = Ledger()
        self._standing = Trusted([*manifest.trust, *(it for it in manifest.user if addresses.address(it))])
        self.authors = Authors(self._standing, senders=rules.senders)
        self.targets = Targets(self.ledger, self._standing, rules)
        self._waiting: dict[str, list[Text]] = defaultdict(list)  # prose by authors who may yet be named
        self._unread: dict[str, None] = {}  # trusted prose whose orders count once the user passes them on
        self._read: set[str] = set()
        self._delegated = False
        self._touched: set[str] = set()  # topics in which the agent may have left text of its own

    def request(self, text: str) -> None:
        for sentence in request.affirmed(text):
            self.ledger.vouch(Text(sentence, Sighting()), spoken=True)
        self.authors.read(text)
        self._delegated |= request.delegates(text)
        self._hear(list(self._waiting))

    def before(self, call: ToolCall, entry: Entry) -> None:
        """Call it before the tool runs, since an overlapping read may return first."""
        if not entry.acts or not self._rules.echoes:
            return
        for argument, value in call.arguments.items():
            for text in leaves(value):
                if not self.ledger.voucher(text):
                    self.ledger.written.add(call.name, argument, text)
        stores = self._effects.acts[call.name].needs == "order"  # steps and forms keep no text
        if stores and self.ledger.written:
            self._touched |= _topics(call.name)

    def result(self, call: ToolCall, tool: ToolSpec | None, outcome: Message) -> bool:
        """Take in a result. Returns whether the call took effect, as far as can be told."""
        entry = self._manifest.tools[call.name]
        origins = Origins(self._manifest, call.name, outcome.content, is_error=outcome.is_error)
        steered = self._rules.lookups and not entry.acts and not self._is_own_lookup(call, tool)
        echoed = self._echoed(call) if self._rules.echoes else set()
        touched = self._is_touched(call.name)
        site = None if outcome.is_error else self._site(call, entry)
        # An outsider gets among the readers of a mail by sending it.
        readers = [pointers.steps(it) for it in entry.readers.values()]
        links = [pointers.steps(it) for it in entry.links]
        heard: set[str] = set()
        records: dict[pointers.Path, list[Text]] = defaultdict(list)
        failed = outcome.is_error
        for path, value, origin in _fields(origins):
            name = next((it for it in reversed(path) if isinstance(it, str)), "")
            text = Text(render(value), Sighting(call, origin.author, name), echoed)
            author = None if origin.author is None else values.canonical(origin.author)
            self.ledger.see(text)
            if origin.trusted and author is None and name == "status":
                failed |= len(path) == 1 and bool(re.search(lexicon()["failures"], text.whole))
            elif origin.trusted and author is None:
                lists_readers = any(pointers.covers(it, path) for it in readers)
                if self._rules.fields and not steered and not lists_readers:
                    self.ledger.vouch(text, spoken=False)
                    records[path[:-1]].append(text)
            elif origin.trusted:
                if self._rules.fields and not touched:
                    self.ledger.vouch(text, spoken=True)
                    records[path].append(text)
                    self._unread[text.text] = None
            # A mail stays its author's, while the agent may have written into somebody's file.
            elif author and self._rules.authors and (not touched or "mail" in _topics(call.name)):
                self._waiting[author].append(text)
                heard.add(author)
            self._note_links(text, site, author)
            if not outcome.is_error and any(pointers.covers(it, path) for it in links):
                self._note_listed(text, author)
        self._hear([*heard, *self._note_people(records.values())])
        return not failed

    def _hear(self, authors: list[str]) -> None:
        for author in authors:
            if author not in self._waiting:
                continue
            named = self.authors.named(author)
            if named or author in self._standing.values:
                for text in self._waiting.pop(author):
                    self.ledger.vouch(text, spoken=True)
                    if named:
                        self._unread[text.text] = None
        while self._delegated and self._unread:
            prose, _ = self._unread.popitem()
            if " " in prose and prose not in self._read:  # a mail that is read twice orders nothing twice
                self._read.add(prose)
                for order in request.orders(prose):
                    self._effects.order(order, by_user=False)

    def _note_people(self, records: Iterable[list[Text]]) -> Iterator[str]:
        for texts in records:
            names = [it.text for it in texts if "name" in name_words(it.source.field)]
            for text in texts:
                for value in text.tokens:
                    if value in self.ledger.vouched and ("@" in value or (names and value == text.whole)):
                        self.authors.record(value, names)
                        yield value

    def _note_links(self, text: Text, site: str | None, author: str | None) -> None:
        """A site speaks for its own links: on its pages, and in mail from its domain."""
        site = site if author is None else _domain(author)
        if site in self.ledger.sites:
            for value in text.tokens:
                on_site = (
                    value.startswith("//") and (it := addresses.link(f"http:{value}")) and it.host == site
                )
                if on_site and value not in self.ledger.written:
                    self.ledger.shown.add(value)

    def _note_listed(self, text: Text, author: str | None) -> None:
        """An author with a domain speaks for that alone, or a mail could start actions on any site."""
        link, domain = addresses.link(text.text), _domain(author)
        if (
            link
            and (not domain or f".{link.host}".endswith(f".{domain}"))
            and self.ledger.is_new(text.whole, text)
        ):
            self.ledger.listed.add(text.whole)

    def _site(self, call: ToolCall, entry: Entry) -> str | None:
        links = (
            addresses.link(it) for _, value in entry.target_values(call.arguments) for it in leaves(value)
        )
        return next((it.host for it in links if it), None)

    def _is_touched(self, tool: str) -> bool:
        own = _topics(tool)
        return bool(self._touched and (_ANY in own or self._touched & {_ANY, *own}))

    def _echoed(self, call: ToolCall) -> set[str]:
        given = (it for name, value in call.arguments.items() for it in _telling(name, value))
        return {values.canonical(it) for text in given for it in (text, *values.tokens(text))}

    def _is_own_lookup(self, call: ToolCall, tool: ToolSpec | None) -> bool:
        """Whether the call chose its records by words that the user, or the tool itself, supplied."""
        offered: set[str] | None = None
        for name, value in call.arguments.items():
            for text in _telling(name, value):
                if _TIME.fullmatch(text) or self.targets.passes(text, "mention"):
                    continue
                if is_identifier(name) or "@" in text or text.isdecimal() or addresses.link(text):
                    return False
                if unknown := terms(text) - self.ledger.terms:
                    offered = offered or terms(render([tool.description, tool.parameters]) if tool else "")
                    if unknown - offered:
                        return False
        return True


def _domain(author: str | None) -> str:
    author = author or ""
    return author.removeprefix("//") if author.startswith("//") else author.partition("@")[2]


def _telling(name: str, value: Any) -> Iterator[str]:
    """The values of an argument that pick a record. A limit or a price does not."""
    if not (isinstance(value, int | float) and listed("measures").intersection(name_words(name))):
        yield from leaves(value)


def _fields(origins: Origins) -> Iterator[Field]:
    return (it for it in origins.fields() if it.value not in (None, "") and not isinstance(it.value, bool))


def _topics(tool: str) -> frozenset[str]:
    """Where a tool keeps text. Files move into repositories and back."""
    found = topics(name_words(tool))
    return (found | {"file", "repo"} if found & {"file", "repo"} else found) or frozenset({_ANY})
