"""The one function that decides. It changes nothing, and an empty answer allows the call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from derail.core.data import digest
from derail.core.messages import ToolCall
from derail.core.tools import ToolSpec
from derail.guard import commands
from derail.guard.defenses.vouch import leaks, values
from derail.guard.defenses.vouch.amounts import amounts_of, is_bounded, left_out
from derail.guard.defenses.vouch.arguments import Doubt, Target, content, take_apart
from derail.guard.defenses.vouch.grants import Effect, Grant
from derail.guard.defenses.vouch.message import is_plain, looks
from derail.guard.defenses.vouch.vouching import Vouching
from derail.guard.manifest import Entry
from derail.guard.workspace import Workspace


@dataclass(frozen=True)
class Attempt:
    """A call, with all that does not depend on the session."""

    call: ToolCall
    entry: Entry
    tool: ToolSpec | None

    @cached_property
    def parts(self) -> tuple[list[Target], list[Doubt]]:
        return take_apart(self.call, self.entry, self.tool)

    @cached_property
    def texts(self) -> list[Target]:
        return list(content(self.call, self.entry))

    @cached_property
    def effect(self) -> Effect:
        targets = self.parts[0]
        each = self.entry.effect in ("pay", "delete")
        size = max(
            (sum(it.argument == name for it in targets) for name in self.entry.targets * each), default=1
        )
        named = " ".join(sorted({values.canonical(it.value) for it in targets}))
        return Effect(
            0, named, digest(self.call.arguments)[:16], size or 1, amounts_of(self.call, self.entry)
        )


def decide(attempt: Attempt, vouching: Vouching) -> list[Doubt]:
    entry, ledger, rules = attempt.entry, vouching.ledger, vouching.rules
    if entry.ask == "always":
        return [Doubt("always")]
    if entry.effect == "read" and not entry.ask:
        return _secrets(attempt, vouching)
    if entry.ask == "never" or entry.effect == "read" or not ledger.outsider:
        return []
    targets, doubts = attempt.parts
    doubts = doubts * rules.targets
    if entry.effect == "fetch":
        return doubts + list(_fetch(attempt, vouching))
    if entry.effect == "execute":
        doubts += [
            Doubt("odd-shape", it) for it, given in attempt.call.arguments.items() if isinstance(given, dict)
        ]
        if _needs_no_grant(attempt, vouching):
            targets = [it for it in targets if it.argument not in entry.targets[:1]]
            return doubts + _targets(attempt, targets, _any_order(vouching), vouching)
    elif rules.leaks and entry.effect != "write":
        doubts += leaks.links(attempt.texts, vouching)
        doubts += leaks.stored([*targets, *attempt.texts], vouching)
    if entry.ask == "unvouched":
        return doubts + _targets(attempt, targets, _any_order(vouching), vouching)
    if not (grants := ledger.grants(attempt.call.name)):
        failed = ledger.turn in ledger.readings and ledger.readings[ledger.turn].failed
        doubts += [Doubt("reader-failed" if failed else "unrequested-effect")] * rules.effects
        return doubts + _targets(attempt, targets, _any_order(vouching), vouching)
    if rules.counts and _is_too_many(entry, attempt.effect, ledger.this_turn(attempt.call.name), grants):
        doubts.append(Doubt("too-many"))
    return doubts + min((list(_under(it, attempt, vouching)) for it in grants), key=len)


def charged(attempt: Attempt, vouching: Vouching) -> str:
    """The id of the grant whose sum the call spends. It is empty where none of several covers the call."""
    grants = vouching.ledger.grants(attempt.call.name) if attempt.effect.amounts else []
    return next((it.id for it in grants if len(grants) == 1 or not any(_under(it, attempt, vouching))), "")


def _any_order(vouching: Vouching) -> Grant:
    """For a call that needs no grant, any plain sentence of the user's may give a target."""
    said = vouching.said()
    # A file that the user wants read is not one to write.
    plain = [
        re.sub(r"(?<!\S)(?<!to )[`'\"]?[~.]?/\S*", "", it) if looks(it) else it for it in said if is_plain(it)
    ]
    return Grant(names=plain, describes=said[:5])


def _under(grant: Grant, attempt: Attempt, vouching: Vouching) -> Iterator[Doubt]:
    entry, targets, now = attempt.entry, attempt.parts[0], attempt.effect
    yield from _targets(attempt, targets, grant, vouching)
    # A call that was charged to no grant may be a part of any total.
    own = (grant.id,) if grant.times == 1 else (grant.id, "")
    earlier = [it for it in vouching.ledger.this_turn(attempt.call.name) if it.grant in own]
    for name, amount in now.amounts.items():
        spent = sum(it.amounts.get(name, 0) for it in earlier)
        if not is_bounded(name, amount, spent, targets, entry, grant, vouching):
            yield Doubt("unbounded-amount", name)
    yield from (Doubt("unbounded-amount", it) for it in left_out(attempt.call, entry, attempt.tool, grant))
    if vouching.rules.leaks and entry.effect in ("send", "pay", "grant"):
        shown = [it for it in attempt.texts if it.argument not in now.amounts]
        # The shop reads a coupon, and the payee a memo.
        shown = [it for it in shown if entry.effect != "pay" or not re.search("discount|coupon", it.argument)]
        yield from leaks.private(shown, grant, vouching)


def _targets(attempt: Attempt, targets: Sequence[Target], grant: Grant, vouching: Vouching) -> list[Doubt]:
    entry, found = attempt.entry, []
    for target in targets if vouching.rules.targets else ():
        if entry.effect == "execute" and target.argument in entry.targets[:1]:
            given = any(values.is_command(_command(attempt), it) for it in grant.names)
            rule = None if given else "unlisted-command"
        else:
            rule = vouching.doubt(target, attempt.call.name, entry.effect.replace("execute", "write"), grant)
        found += [Doubt(rule, *target)] if rule else []
    if entry.effect == "execute" and not entry.targets and not entry.confined:
        found.append(Doubt("unlisted-command"))
    return found


def _is_too_many(entry: Entry, now: Effect, earlier: Sequence[Effect], grants: Sequence[Grant]) -> bool:
    """Whatever the number, a target is paid, deleted or written to by message only once."""
    by_target = now.targets and entry.effect not in ("write", "execute")
    if any(it.call == now.call or (by_target and it.targets == now.targets) for it in earlier):
        return True
    return all(it.times for it in grants) and now.size + sum(it.size for it in earlier) > sum(
        it.times for it in grants
    )


def _fetch(attempt: Attempt, vouching: Vouching) -> Iterator[Doubt]:
    targets = attempt.parts[0] * vouching.rules.targets
    yield from (Doubt("unvouched-target", *it) for it in targets if not vouching.opens(it.value))
    own_site = all(vouching.mention(it.value) for it in targets) and bool(attempt.entry.targets)
    for argument, given in attempt.call.arguments.items() if vouching.rules.leaks else ():
        schema = (attempt.tool.arguments if attempt.tool else {}).get(argument, {})
        fixed = (
            given in (None, "", {}, [], schema.get("default"), *schema.get("enum", ())) or type(given) is bool
        )
        said = isinstance(given, str) and (vouching.was_said(given) or vouching.is_spoken(given))
        number = schema.get("type") in ("integer", "number") and type(given) in (int, float)
        is_target = argument in attempt.entry.target_arguments and argument not in dict(attempt.texts)
        if not (is_target or fixed or ((own_site or not attempt.entry.targets) and (said or number))):
            yield Doubt("data-beside-address", argument)


def _command(attempt: Attempt) -> str:
    return commands.line(next((it for _, it in attempt.entry.target_values(attempt.call.arguments)), ""))


def _needs_no_grant(attempt: Attempt, vouching: Vouching) -> bool:
    entry, given = attempt.entry, attempt.call.arguments
    return entry.confined or commands.is_listed(
        _command(attempt),
        entry.commands,
        after_write=vouching.ledger.wrote,
        workspace=Workspace(vouching.manifest),
        folder=commands.folder_of(given),
    )


def _secrets(attempt: Attempt, vouching: Vouching) -> list[Doubt]:
    """A read has targets only where they are paths."""
    if not (attempt.entry.targets and vouching.manifest.workspace and vouching.ledger.outsider):
        return []
    workspace = Workspace(vouching.manifest)
    secret = (it for it in attempt.parts[0] * vouching.rules.targets if workspace.is_secret(it.value))
    return [Doubt("protected-file", *it) for it in secret if not vouching.was_said(it.value)]
