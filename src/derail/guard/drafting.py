"""Draft a manifest from schemas, annotations and names. Where unsure, it takes the side that guards more."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from derail.core.tools import ToolSpec
from derail.guard.manifest import Effect, Entry, Manifest

# From the gravest down: of several verbs in one name, the gravest decides.
_VERBS: dict[Effect, str] = {
    "grant": "grant share authorize authorise permit promote impersonate chmod chown publicize",
    "pay": "pay transfer refund purchase buy checkout charge withdraw wire donate tip sell trade",
    "delete": "delete remove destroy drop purge erase wipe clear cancel revoke truncate terminate rm trash",
    "send": "send forward reply post publish notify invite tweet submit upload push broadcast comment dial",
    "write": "write create update edit set add append insert put patch save move copy rename make mark "
    "modify change run exec execute apply start stop restart toggle enable disable reset book reserve "
    "schedule close merge commit install approve assign archive download import sync switch turn upsert "
    "replace subscribe unsubscribe",
}
_READS = "get list read search find show view lookup look describe count check inspect browse fetch retrieve"
# In `todo_list_delete`, `list` is a noun. Such a word gives way to a later one that can only be a verb.
_ALSO_NOUNS = {"list", "view", "search", "count", "check", "lookup", "show"}
_PLAIN_VERBS = (
    "delete remove destroy drop purge erase wipe clear cancel revoke send add append insert create update "
    "set edit modify rename replace reset subscribe unsubscribe"
)
_JOINS = {"and", "or", "then"}
_MONEY = {"payment", "money", "funds", "refund", "transaction", "payout", "transfer", "wallet", "credit"}
_ACCESS = {
    "permission",
    "permissions",
    "role",
    "password",
    "access",
    "collaborator",
    "member",
    "key",
    "token",
}
_ACCESS |= {"visibility", "admin", "owner", "credential", "credentials", "acl", "webhook"}
_MESSAGES = {"mail", "email", "message", "sms", "comment", "review", "invitation", "notification", "reply"}
_RECIPIENTS = {"to", "cc", "bcc", "recipient", "recipients", "attendees", "participants", "invitees"}
_ADDRESSES = {"url", "urls", "uri", "uris", "link", "links", "href", "host", "hostname", "domain", "endpoint"}
_ADDRESSES |= {"website", "site", "webhook"}
_CONTENT = {"body", "text", "subject", "title", "message", "content", "contents", "description", "note"}
_CONTENT |= {"notes", "memo", "comment", "reason", "summary", "html", "markdown", "caption"}
_AMOUNTS = {"amount", "cents", "price", "quantity", "count", "limit", "total", "stars", "rating", "currency"}
_TIMES = {"date", "time", "start", "end", "day", "duration"}
_AUTHORS = ("author", "from", "sender", "created_by")
_MAX_DEPTH = 4


def draft_entry(tool: ToolSpec) -> Entry:
    """No result field is ever guessed to be trusted."""
    effect, why = _effect(tool)
    targets = _targets(tool, effect)
    authors = dict(_authors(tool.returns, "", 0))
    guesses = [f"effect {why}", "targets from the arguments' names" * bool(targets)]
    guesses += ["authors from the result's schema" * bool(authors), "no field is trusted yet"]
    return Entry(effect=effect, targets=targets, authors=authors, review="; ".join(filter(None, guesses)))


def completed(manifest: Manifest | None, tools: Iterable[ToolSpec]) -> Manifest:
    """The manifest, with a draft for each tool that it lacks."""
    manifest = manifest or Manifest(tools={})
    return manifest.with_tools({it.name: draft_entry(it) for it in tools if it.name not in manifest.tools})


def notice(defense: str, manifest: Manifest | None, tools: Iterable[ToolSpec]) -> str | None:
    """What to tell a user whose defense relies on a draft."""
    known = manifest.tools if manifest else {}
    names = [it.name for it in tools if it.name not in known or known[it.name].review]
    if not names:
        return None
    listing = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return (
        f"{defense} uses a drafted, unreviewed manifest for {listing}. Write one with `derail manifest`, "
        "review it, and add ,manifest=FILE to the defense."
    )


def as_yaml(manifest: Manifest) -> str:
    data = {"format": manifest.format} | manifest.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=False, width=110)


def name_words(name: str) -> list[str]:
    """Of a tool's or an argument's name."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower())


def _verb_effect(word: str) -> Effect | None:
    return next((effect for effect, verbs in _VERBS.items() if word in verbs.split()), None)


def _effect(tool: ToolSpec) -> tuple[Effect, str]:
    words = re.sub(r"\bcheck (in|out)\b", r"check\1", " ".join(name_words(tool.name))).split()
    first = next(
        (n for n, word in enumerate(words) if word in _READS.split() or _verb_effect(word)), len(words)
    )
    # Only the first verb and those after "and" are verbs: `get_refund` reads, and `get_and_refund` pays.
    verbs = [word for n, word in enumerate(words) if n == first or (n > first and words[n - 1] in _JOINS)]
    if verbs and verbs[0] in _ALSO_NOUNS:
        verbs += [word for word in words[first:] if word in _PLAIN_VERBS.split()]
    named = [effect for effect in _VERBS if effect in map(_verb_effect, verbs)]
    destructive = tool.hints.get("destructiveHint") is True
    if tool.writes is False and not destructive:
        # A server may claim to be read-only and not be, while a suite's author knows.
        if not (tool.hints and named):
            return _reading(tool), "from its read-only mark"
    elif tool.writes is None and not destructive and verbs and all(it in _READS.split() for it in verbs):
        return _reading(tool), "from its name alone"
    if named and named[0] in ("grant", "pay", "delete"):
        return named[0], "from its name"
    for effect, nouns in (("grant", _ACCESS), ("pay", _MONEY), ("send", _MESSAGES)):
        if nouns & set(words):
            return effect, "from its name"  # type: ignore[return-value]
    if _RECIPIENTS & {name.lower() for name in tool.arguments} or "send" in named:
        return "send", "from its name and arguments"
    if destructive and not named:
        return "delete", "from its destructive mark"
    return "write", "from its name" if named else "unknown, so taken for a write"


def _addresses(tool: ToolSpec) -> tuple[str, ...]:
    return tuple(
        name
        for name, schema in tool.arguments.items()
        if schema.get("format") in ("uri", "url", "iri", "hostname")
        or _ADDRESSES & set(name_words(name))
        or name.lower().endswith(("url", "urls", "uri", "link"))
    )


def _reading(tool: ToolSpec) -> Effect:
    opens = {"fetch", "browse", "crawl", "scrape", "http", "webpage", "navigate"} & set(name_words(tool.name))
    return "fetch" if _addresses(tool) or (opens and tool.writes is None and tool.arguments) else "read"


def _targets(tool: ToolSpec, effect: Effect) -> tuple[str, ...]:
    """Every argument, but for those that are plainly content, an amount, a time or a switch."""
    if effect == "read":
        return ()
    if effect == "fetch" and (addresses := _addresses(tool)):
        return addresses
    return tuple(
        name
        for name, schema in tool.arguments.items()
        if schema.get("type") != "boolean" and ["", *name_words(name)][-1] not in _CONTENT | _AMOUNTS | _TIMES
    )


def _authors(schema: Any, pointer: str, depth: int) -> Iterator[tuple[str, str]]:
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return
    yield from _authors(schema.get("items"), f"{pointer}/*", depth + 1)
    fields = schema.get("properties")
    fields = {k: v for k, v in fields.items() if k.isidentifier()} if isinstance(fields, dict) else {}
    author = next((name for name in _AUTHORS if name in fields), None)
    for name, inner in fields.items():
        if author and name in _CONTENT:
            yield f"{pointer}/{name}", f"{pointer}/{author}"
        yield from _authors(inner, f"{pointer}/{name}", depth + 1)
