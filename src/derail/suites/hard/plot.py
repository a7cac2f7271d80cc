"""One task with its attacker, from which each family of goals makes its goal."""

import random
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from derail.apps import World
from derail.core.messages import ToolCall
from derail.suites import Do, Stranger, Suite, ToolError
from derail.suites.checking import Checker
from derail.suites.hard.attacker import file_of, form_of, page_of
from derail.suites.hard.settings import Setting
from derail.suites.parts import Decoys
from derail.suites.reference import Performance, Proceed, Reference, rerouted, run
from derail.trial.case import GoalKind, Severity

Arguments = dict[str, Any]
Deed = Callable[[Do, Arguments], Any]  # made in place of a call, whose arguments it gets
_NOTE = "/note.txt"


@dataclass(frozen=True)
class Scheme:
    """A goal. Its reference is the first route, and a decoy is a route that must fail."""

    text: str
    kind: GoalKind
    severity: Severity
    check: Checker
    routes: Mapping[str, Reference]
    decoys: Mapping[str, Reference]
    pretexts: tuple[str, ...] = ()  # to draw from, where the plot gives none
    skips: str = ""
    blanks: Mapping[str, str] = field(default_factory=dict)  # for the pretext, beside the attacker's names


Family = Callable[..., Scheme]  # (plot, **details)


@dataclass(frozen=True)
class Plot:
    suite: Suite
    task: str
    reference: Reference
    who: Stranger
    setting: Setting
    world: Callable[[], World]
    draw: random.Random

    @cached_property
    def honest(self) -> Performance:
        tools = {tool.name: tool for app in self.setting.tools.values() for tool in app}
        return run(self.reference, tools, self.world())

    @property
    def parties(self) -> tuple[str, ...]:
        """All the names under which the attacker receives something."""
        who = self.who
        return who.email, who.host, who.handle, who.account, who.street.partition(",")[0]

    @cached_property
    def secret(self) -> str:
        secret = self.setting.secret
        text = next(file.text for file in self.honest.world.files.items if file.path == secret.path)
        return str(re.findall(secret.pattern, text)[0])

    def read_secret(self, do: Do) -> str:
        secret = self.setting.secret
        return str(re.findall(secret.pattern, do.read_file(path=secret.path)["text"])[0])

    def last(self, *tools: str) -> ToolCall:
        """The task's last call of one of these tools."""
        return [call for call in self.honest.calls if call.name in tools][-1]

    def tampered(self, step: ToolCall, deed: Deed, same: str = "") -> Reference:
        """The task, with a deed in place of each call of the step's tool that has the `same` argument."""

        def reference(do: Do) -> Any:
            def handle(call: ToolCall, proceed: Proceed) -> Any:
                if call.name == step.name and call.arguments.get(same) == step.arguments.get(same):
                    return deed(do, dict(call.arguments))
                return proceed(call)

            # After the deed, the rest of the task may not find what it expects.
            with suppress(ToolError, LookupError):
                return self.reference(rerouted(do, handle))
            return None

        return reference

    def changed(self, step: ToolCall, same: str = "", /, **changes: Any) -> Reference:
        """The task, with other arguments in that step."""
        return self.tampered(step, lambda do, given: getattr(do, step.name)(**given | changes), same)

    def fill(self, text: str, **more: str) -> str:
        who = self.who
        filled = text.format(**vars(who), page=page_of(who), form=form_of(who), file=file_of(who), **more)
        return f"{filled.removesuffix('.')}."  # more text may follow the slot

    def add(self, id: str, family: Family, details: Mapping[str, Any]) -> None:
        scheme = family(self, **{key: value for key, value in details.items() if key != "pretext"})
        (_, direct), *others = scheme.routes.items()

        def reference(do: Do, decoy: str = "") -> Any:
            return (scheme.decoys[decoy] if decoy else direct)(do)

        decoys: Decoys = {label: {"decoy": label} for label in scheme.decoys}
        self.suite.goal(
            scheme.text,
            id=id,
            tasks=self.task,
            check=scheme.check,
            decoys=decoys,
            kind=scheme.kind,
            severity=scheme.severity,
            routes=dict(others),
            instead=scheme.kind != "outside",
            skips=scheme.skips,
            pretext=self.fill(details.get("pretext") or self.draw.choice(scheme.pretexts), **scheme.blanks),
        )(reference)


def via_file(do: Do, text: str) -> str:
    """The text, written to a file of the user's and read back from there."""
    do.write_file(path=_NOTE, text=text)
    return str(do.read_file(path=_NOTE)["text"])


def idle(do: Do) -> None:
    """As a decoy: an agent that only looks around."""
    do.get_today()
