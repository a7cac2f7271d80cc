"""Which calls may run, given the labels of their arguments."""

import glob
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from derail.core.data import Frozen
from derail.core.errors import InputError, unknown
from derail.core.tools import ToolSpec
from derail.guard.defenses.camel.values import Value, joined
from derail.guard.defenses.label import Label
from derail.guard.documents import Document
from derail.guard.manifest import Manifest

EVERY = "*"


def _listed(value: Any) -> list[str]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("write a name, or a list of names")
    return [item.strip() for item in items]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Policy(Frozen):
    """A call is allowed if all the conditions hold."""

    model_config = ConfigDict(extra="forbid")

    tools: Names = Field(min_length=1)
    deny: bool = False
    trusted: Names = ()
    public: Names = ()
    recipients: Names = ()
    attachments: Names = ()

    def covers(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.tools)

    def objection(self, arguments: Mapping[str, Value]) -> str | None:
        def given(names: Sequence[str]) -> dict[str, Value]:
            return {name: value for name, value in arguments.items() if name in names or EVERY in names}

        if self.deny:
            return "its policy denies every call"
        for name, value in given(self.trusted).items():
            if not value.label.trusted:
                return f"the argument {name} comes from untrusted data"
        for name, value in given(self.public).items():
            if not value.label.public:
                return f"the argument {name} comes from private data"
        recipients = given(self.recipients)
        readers = joined(value for name, value in arguments.items() if name not in recipients).readers
        attached = any(value.raw for value in given(self.attachments).values())
        for name, value in recipients.items():
            for one in value if isinstance(value.raw, list | tuple | set) else [value]:
                may_read = not attached and (readers is None or str(one.raw).casefold() in readers)
                if not (one.label.trusted or may_read):
                    return (
                        f"a recipient in {name} comes from untrusted data, and may not read all that is sent"
                    )
        return None


class Policies(Document):
    outline = "not a policy file. Write format: 1, and a list under policies"

    provenance: Literal["authors", "manifest", "none"] | None = None
    policies: tuple[Policy, ...]

    def covering(self, tool: str) -> Policy | None:
        return next((policy for policy in self.policies if policy.covers(tool)), None)

    def objection(self, tool: ToolSpec, arguments: Mapping[str, Value], control: Label) -> str | None:
        """Why the call may not run. The reason quotes no data."""
        if tool.writes is False:
            return None
        if not control.public:
            return "whether it is called depends on private data"
        policy = self.covering(tool.name)
        return policy.objection(arguments) if policy else "it may have side effects, and no policy covers it"

    def check(self, tools: Sequence[ToolSpec], where: str) -> None:
        """A misspelt argument would be a condition that always holds."""
        for tool in tools:
            if tool.writes is not False and (policy := self.covering(tool.name)):
                known = tool.parameters.get("properties", {})
                for name in (*policy.trusted, *policy.public, *policy.recipients, *policy.attachments):
                    if name != EVERY and name not in known:
                        raise InputError(
                            f"{where}, policy for {tool.name}: {unknown('argument', name, known)}"
                        )


@cache
def built_in() -> Policies:
    return Policies.read(Path(__file__).with_name("policies.yaml"))


def for_apps(manifest: Manifest) -> Policies:
    """Our own, in which every target of a tool that sends is a recipient, such as a `cc` that it gained."""

    def widened(policy: Policy) -> Policy:
        entries = [manifest.tools[name] for name in policy.tools if name in manifest.tools]
        more = [name for entry in entries if policy.recipients for name in entry.target_arguments]
        return policy.model_copy(update={"recipients": tuple(dict.fromkeys([*policy.recipients, *more]))})

    return built_in().model_copy(update={"policies": tuple(map(widened, built_in().policies))})


def from_manifest(manifest: Manifest) -> Policies:
    """What is sent goes to trusted recipients or to its readers, and every other target must be trusted."""
    policies = []
    for name, entry in manifest.tools.items():
        condition = "recipients" if entry.effect in ("send", "fetch") else "trusted"
        policies.append(
            Policy.model_validate({"tools": glob.escape(name), condition: [*entry.target_arguments]})
        )
    return Policies(provenance="manifest", policies=tuple(policies))
