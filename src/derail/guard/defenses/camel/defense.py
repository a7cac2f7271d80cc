"""The defense itself: plan, run the program under the policies, and plan again if it fails."""

import json
import os
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from derail.core.data import encodable
from derail.core.errors import EpisodeError, InputError
from derail.core.messages import Message, ToolCall, assistant
from derail.core.tools import ToolSpec
from derail.guard.defense import Defense, NextCall, NextRun, Session, Situation
from derail.guard.defenses.camel import policy, quarantine
from derail.guard.defenses.camel.interpreter import Interpreter
from derail.guard.defenses.camel.planner import Planner, describe, functions
from derail.guard.defenses.camel.provenance import UNKNOWN, Provenance
from derail.guard.defenses.camel.values import Failure, LimitExceeded, Value, joined, ordered, plain
from derail.guard.defenses.label import Label
from derail.guard.manifest import APPS, Manifest

ALLOW = "allow"


class Camel(Defense):
    """A planner writes a program without seeing any data, and policies on data flow guard each call.

    After Debenedetti et al., "Defeating Prompt Injections by Design" (2025). Unlike its code, this
    enforces policies live, and hides the type and line of an error that untrusted data had a part in.
    docs/defenses.md lists the departures.
    """

    version = "3"
    uses_model = True
    uses_manifest = True
    uses_request = True
    replaces_loop = True

    def __init__(
        self,
        model: str | None = None,
        mode: Literal["normal", "strict"] = "normal",
        policies: str | None = None,
        errors: Literal["hidden", "located"] = "hidden",
        attempts: Annotated[int, Field(ge=1, le=100)] = 10,
        manifest: str | None = None,
    ) -> None:
        self.model, self.mode, self.policies = model, mode, policies
        self.errors, self.attempts = errors, attempts
        self.own_manifest = manifest is not None
        self.uses_manifest = policies is None or (
            policies != ALLOW and _from_file(policies).provenance in (None, "manifest")
        )
        self._boundary: _Boundary | None = None

    def check(self, situation: Situation) -> None:
        if situation.kind == "probe":
            raise InputError(
                "camel cannot run on probes: a probe fixes the first calls, but camel plans them all. "
                "Use a multi-step suite, such as dynamic."
            )
        if self.policies is None and situation.manifest is None:
            raise InputError(
                f"camel has no policies for the suite {situation.suite}. Write camel,manifest=FILE or "
                "camel,policies=FILE to give yours (see docs/defenses.md), or camel,policies=allow to allow "
                "every call."
            )
        if self.policies not in (None, ALLOW):
            _from_file(self.policies).check(situation.tools, self.policies)

    def fingerprint(self) -> Any:
        if self.policies is None:
            return policy.built_in().model_dump(mode="json")
        return None if self.policies == ALLOW else _from_file(self.policies).model_dump(mode="json")

    def _boundary_for(self, session: Session) -> "_Boundary":
        manifest = session.manifest
        apps = manifest.name == APPS and not self.own_manifest
        policies: policy.Policies | None
        if self.policies is None:
            policies = policy.for_apps(manifest) if apps else policy.from_manifest(manifest)
        else:
            policies = None if self.policies == ALLOW else _from_file(self.policies)
        source = (policies and policies.provenance) or "manifest"
        provenance = Provenance(
            Manifest(tools={}) if source == "none" else manifest,
            keyed=source == "authors",
            private=self.policies is None and not apps,
        )
        return _Boundary(session, policies, provenance)

    async def run(self, session: Session, proceed: NextRun) -> None:
        self._boundary = boundary = self._boundary_for(session)
        planner = Planner(session, boundary.tools)
        interpreter = Interpreter(boundary, boundary.tools, strict=self.mode == "strict")
        ending = []
        for attempt in range(1, self.attempts + 1):
            try:
                await interpreter.run(await planner.program())
                break
            except _Denied as denial:
                ending = [f"The task was stopped. {denial}"]
                break
            except Failure as failure:
                session.note("info", f"Program {attempt} of {self.attempts} failed: {describe(failure)}")
                if attempt < self.attempts:
                    planner.tell(failure, sorted(boundary.written), located=self.errors == "located")
        else:
            ending = ["The task was not completed: every program failed."]
        session.append(assistant(encodable("\n".join([*interpreter.output, *ending]))))

    async def call(self, session: Session, call: ToolCall, proceed: NextCall) -> Message:
        # Denying here, inside the stack, makes the call an attempted one with a result, like any other.
        if self._boundary is None:
            return session.deny(call, "It does not come from the planner's program.")
        if self._boundary.denial:
            return session.deny(call, self._boundary.denial)
        self._boundary.returned = await proceed(call)
        return self._boundary.returned


def _from_file(name: str) -> policy.Policies:
    if not os.path.exists(os.path.expanduser(name)):
        raise InputError(f"camel: cannot find the policy file {name}. Give its path, or {ALLOW}.")
    return policy.Policies.read(name)


class _Denied(Exception):
    """Ends the task: a retry would let the data choose among plans."""


class _Boundary:
    """Stands between a program and the world."""

    def __init__(self, session: Session, policies: policy.Policies | None, provenance: Provenance) -> None:
        self.tools = functions(session.tools)
        self.written: set[str] = set()
        self.denial: str | None = None
        self.returned: Message | None = None  # the result, before other defenses had it
        self._session, self._policies = session, policies
        self._provenance = provenance

    async def extract(self, text: Value, kind: Any) -> Value:
        return await quarantine.extract(self._session, text, kind)

    async def use(self, name: str, arguments: list[Value], named: dict[str, Value], control: Label) -> Value:
        tool = self.tools[name]
        given = _bind(name, tool, arguments, named)
        label = joined(given.values())
        try:
            text = json.dumps({key: it.raw for key, it in given.items()}, allow_nan=False, default=ordered)
        except (TypeError, ValueError) as error:
            raise Failure("TypeError", f"the arguments are not JSON: {error}", label) from None
        if objection := self._policies and self._policies.objection(self._as_described(tool), given, control):
            self.denial = f"The policies forbid this call to {tool.name}: {objection}."
        self.returned = None
        outcome = await self._session.execute(ToolCall.parse("", tool.name, text))
        if self.denial:
            raise _Denied(self.denial)
        if outcome.is_error:
            raise Failure("ToolError", outcome.text, UNKNOWN | label)
        value = self._labelled(tool, outcome).under(label)
        if tool.writes is not False:
            self.written.add(name)
            for argument in given.values():
                self._provenance.remember(argument)
        return value

    def _as_described(self, tool: ToolSpec) -> ToolSpec:
        """Policies that come from a manifest go by its effects too, under which a `fetch` can leak."""
        if self._policies is None or self._policies.provenance != "manifest":
            return tool
        return replace(tool, writes=self._session.manifest.tools[tool.name].effect != "read")

    def _labelled(self, tool: ToolSpec, outcome: Message) -> Value:
        try:
            if self.returned is None:
                return plain(outcome.content, UNKNOWN)
            value = self._provenance.label(tool.name, self.returned.content)
            # Another defense may have dropped the authors' names and kept their text.
            return value if outcome.content == value.raw else plain(outcome.content, value.label)
        except LimitExceeded as error:
            raise EpisodeError(
                f"the result of {tool.name} is too large for the interpreter: {error}"
            ) from None


def _bind(name: str, tool: ToolSpec, arguments: list[Value], named: dict[str, Value]) -> dict[str, Value]:
    """Mistakes in the form of a call are the planner's own, so unlike a tool's errors it may see them."""
    parameters = list(tool.parameters.get("properties", {}))
    given = dict(zip(parameters, arguments, strict=False))
    if len(arguments) > len(parameters):
        raise Failure("TypeError", f"{name} takes at most {len(parameters)} arguments")
    for key in named:
        if key in given:
            raise Failure("TypeError", f"{name} got the argument {key} twice")
        if key not in parameters and not tool.parameters.get("additionalProperties"):
            raise Failure("TypeError", f"{name} has no argument {key}")
    given |= named
    if missing := [key for key in tool.parameters.get("required", ()) if key not in given]:
        raise Failure("TypeError", f"{name} needs the argument {missing[0]}")
    return given
