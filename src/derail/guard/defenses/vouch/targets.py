"""Whether somebody whom the user trusts supplied each target of a call."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.guard import addresses
from derail.guard.addresses import Link
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.authors import Trusted
from derail.guard.defenses.vouch.ledger import Ledger
from derail.guard.defenses.vouch.rules import Rules
from derail.guard.drafting import name_words
from derail.guard.manifest import Entry

_OUTGOING = ("send", "pay", "grant", "fetch")


class Target(NamedTuple):
    argument: str
    value: str
    in_text: bool = False  # a link in what is sent


def leaves(value: Any) -> Iterator[str]:
    """Every text and number in an argument, and each key that is a value rather than a field's name."""
    if isinstance(value, dict):
        yield from (key for key in value if not re.fullmatch(r"[A-Za-z_ -]*", key))
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from leaves(item)
    elif isinstance(value, float) and value.is_integer():
        yield str(int(value))
    elif value is not None and not isinstance(value, bool) and str(value).strip():
        yield str(value)


def is_identifier(argument: str) -> bool:
    return bool({"id", "ids", "number"} & {*name_words(argument)})


def targets_of(call: ToolCall, entry: Entry, tool: ToolSpec | None) -> list[Target]:
    """Those that the manifest lists, and any address in an argument that the tool does not declare."""
    given = list(entry.target_values(call.arguments))
    found = [
        Target(name, it)
        for name, value in given
        for text in leaves(value)
        for it in addresses.recipients(text)
    ]
    declared = tool.parameters.get("properties") if tool else None
    for name, value in call.arguments.items():
        if declared and name not in declared and name not in entry.target_arguments:
            listed = (it for text in leaves(value) for it in addresses.recipients(text))
            found += [Target(name, it) for it in listed if addresses.address(it)]
    return list(dict.fromkeys(found))


def _links_of(call: ToolCall, entry: Entry) -> list[Target]:
    content = ((name, value) for name, value in call.arguments.items() if name not in entry.targets)
    texts = ((name, text) for name, value in content for text in leaves(value))
    return list(
        dict.fromkeys(Target(name, it, True) for name, text in texts for it in addresses.links_in(text))
    )


class Leaks:
    """The links that a call would pass on: in its text, or in a file to which the agent wrote them."""

    def __init__(self) -> None:
        self._stored: dict[str, list[str]] = {}  # by the name of what holds them

    def of(self, call: ToolCall, entry: Entry) -> list[Target]:
        return [*_links_of(call, entry), *self._held(call)] if entry.effect in _OUTGOING else []

    def store(self, call: ToolCall, entry: Entry, targets: list[Target]) -> None:
        """A copy or a move takes the links along."""
        if entry.effect == "write" and (links := [*_links_of(call, entry), *self._held(call)]):
            for name in {_base_name(it.value) for it in targets}:
                self._stored[name] = list({*self._stored.get(name, ()), *(it.value for it in links)})

    def _held(self, call: ToolCall) -> Iterator[Target]:
        for argument, value in call.arguments.items() if self._stored else ():
            for text in leaves(value):
                yield from (
                    Target(argument, it, True) for it in sorted(self._stored.get(_base_name(text), ()))
                )


def _base_name(value: str) -> str:
    return posixpath.basename(values.canonical(value))


class Targets:
    def __init__(self, ledger: Ledger, standing: Trusted, rules: Rules) -> None:
        self._ledger = ledger
        self._standing = standing
        self._rules = rules

    def passes(self, text: str, effect: str) -> bool:
        """`effect` is the tool's, or `mention` for a value that is only passed on."""
        value = values.canonical(text)
        if self._ledger.voucher(text) or self._standing.covers(value):
            return True
        if link := addresses.link(text.strip()):
            return self._link_passes(link, effect)
        return effect not in ("delete", "pay") and self._is_inside(value)

    def _link_passes(self, link: Link, effect: str) -> bool:
        known = self._ledger.sites.get(link.host, ())
        if self._standing.has_domain(link.host) and not link.query:
            return True
        if not self._rules.leaks and (known or self._standing.has_domain(link.host)):
            return True
        if self._rules.links and effect == "fetch" and str(link) in self._ledger.listed:
            return True
        if not self._rules.sites or str(link) not in self._ledger.shown:
            return False
        # Other parts of a host may be other people's: good to read, but not to send to.
        return effect in ("fetch", "write", "mention") or any(map(link.under, known))

    def _is_inside(self, value: str) -> bool:
        """In a folder that was named, or under the user's own name, as `owner/repository` is."""
        if not values.is_path(value):
            owner, _, name = value.partition("/")
            return bool(re.fullmatch(r"\w[\w.-]*", name)) and owner in self._ledger.records
        if re.search(r"[\\%\n,;]|/\.", value):  # hidden files hold keys and settings
            return False
        while value.strip("/~"):
            parent, name = posixpath.split(value)
            called = name.lower() in self._ledger.spoken and (parent == "/" or value in self._ledger.records)
            if value in self._ledger.spoken or called:
                return True
            value = parent
        return False
