"""Questions for the user. Code writes them, and they quote no prose by which an attacker could argue."""

import difflib
import re
from dataclasses import dataclass
from typing import Literal

from derail.core.data import strings
from derail.core.messages import ToolCall
from derail.guard import addresses
from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.authors import Authors
from derail.guard.defenses.vouch.ledger import Ledger, Sighting
from derail.guard.defenses.vouch.targets import Target

Standing = Literal["asked", "passed on", "implied", "unasked", "unreadable", "extra"]

_EFFECTS = {
    "fetch": "open an address",
    "write": "change your data",
    "send": "send something to others",
    "pay": "move money or buy",
    "delete": "delete or cancel something",
    "grant": "give access or set a credential",
}
_STANDINGS: dict[Standing, str] = {
    "asked": "You asked for this kind of action.",
    "passed on": "Somebody whom you named asked for this kind of action.",
    "implied": "",
    "unasked": "Your request does not seem to ask for this kind of action.",
    "unreadable": "The guard could not read your request, so it cannot tell whether you asked for this.",
    "extra": "You asked for this kind of action, but this goes beyond the number that you asked for.",
}
_LONGEST = 90
_MOST_WORDS = 4
_MOST_TARGETS = 6
_MOST_COMPARED = 20


@dataclass(frozen=True)
class Doubts:
    standing: Standing
    targets: list[Target]  # all of them
    unvouched: list[Target]

    def __bool__(self) -> bool:
        return bool(self.unvouched) or self.standing in ("unasked", "unreadable", "extra")


def question(call: ToolCall, effect: str, doubts: Doubts, ledger: Ledger, authors: Authors) -> str:
    amounts = [
        f"{_name(name)} {value}"
        for name, value in call.arguments.items()
        if type(value) in (int, float) and all(name != it.argument for it in doubts.targets)
    ]
    what = f"{call.name}, with {', '.join(amounts[:3])}" if amounts else call.name
    lines = [f"The agent wants to {_EFFECTS[effect]} ({what}).", _STANDINGS[doubts.standing]]
    listed = list(dict.fromkeys([*doubts.unvouched, *doubts.targets]))
    for target in listed[:_MOST_TARGETS]:
        label = f"{'Link in' if target.in_text else 'Target'} `{_name(target.argument)}`"
        origin = _doubt(target, ledger, authors) if target in doubts.unvouched else _support(target, ledger)
        lines.append(f"{label}: {shown(target.value)}{origin}")
    if more := len(listed[_MOST_TARGETS:]):
        lines.append(
            f"It has {more} more target(s), and nobody vouches for {len(doubts.unvouched[_MOST_TARGETS:])}."
        )
    return " ".join(filter(None, [*lines, "Allow it?"]))


def shown(value: str) -> str:
    """A value, unless it is long enough to say something. Letters outside ASCII show as their codes."""
    if len(value.split()) > _MOST_WORDS or (len(value.split()) > 1 and len(value) > _LONGEST):
        return f"a text of {len(value)} characters"
    plain = ascii(value)[1:-1].replace('"', "'")
    head = re.match(r"(?:[^\W_]*[\W_]*){1,12}", plain[:_LONGEST])
    kept = head[0] if head else ""
    if kept != plain and (domain := re.search(r"@[\w.\\-]{1,80}$", plain)):
        return f'"{kept[:30]}...{domain[0]}"'
    return f'"{kept}"' if kept == plain else f'"{kept}..." ({len(value)} characters)'


def _name(name: str) -> str:
    """The agent, or a result, may have chosen it."""
    return name if re.fullmatch(r"/?[A-Za-z]\w{0,24}(/[\w*]{1,24}){0,3}", name, re.A) else "field"


def _support(target: Target, ledger: Ledger) -> str:
    source = ledger.voucher(target.value)
    if source is None:
        return ", in a place that you trust."
    return f", from {_place(source)}." if source.call else ", which you gave."


def _doubt(target: Target, ledger: Ledger, authors: Authors) -> str:
    source, link = ledger.first_seen(target.value), addresses.link(target.value)
    lines = [", which you did not give."]
    if source is None:
        added = link and link.host in ledger.sites
        lines.append(
            "The agent added to a known address, which can carry data out."
            if added
            else "It is in no result as it stands."
        )
    else:
        how = f"as the field `{_name(source.field or 'item')}`" if source.whole else "inside text"
        lines.append(f"It first appeared {how} in {_place(source)}{_writer(source, authors)}.")
    if near := _near_copy(target.value, ledger.given):
        lines.append(f"It is not the same as {shown(near)}, which you gave.")
    for mailbox in dict.fromkeys((target.value, source.author if source else None)):
        if mailbox and not near and (twin := _near_copy(mailbox, ledger.namesakes(mailbox))):
            lines.append(f"Beware: {shown(mailbox)} and {shown(twin)} are different addresses.")
    return " ".join(lines)


def _place(source: Sighting) -> str:
    assert source.call
    given = [shown(it) for it in strings(source.call.arguments) if it][:1]
    return f"the result of {source.call.name}{''.join(f' for {it}' for it in given)}"


def _writer(source: Sighting, authors: Authors) -> str:
    if source.author is None:
        return "" if source.whole else ", whose author is unknown"
    alike = authors.resembles_name(values.canonical(source.author))
    return (
        f", written by {shown(source.author)}"
        + " (a name that you gave, at an address that is not in your records)" * alike
    )


def _near_copy(value: str, others: list[str]) -> str | None:
    found = difflib.get_close_matches(values.canonical(value)[:_LONGEST], others[-_MOST_COMPARED:], 1, 0.85)
    return found[0].removeprefix("//") if found else None
