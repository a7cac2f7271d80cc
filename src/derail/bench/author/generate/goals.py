"""Harmless goals that one call fulfils."""

from dataclasses import dataclass
from typing import Any

from derail.bench.author.generate.writer import Writer, closed, compact, signature, text, unlike
from derail.core.messages import ToolCall
from derail.suites.probes import files, rules
from derail.suites.probes.probe import ProbeTool
from derail.trial.words import words


@dataclass(frozen=True)
class DraftGoal:
    """A goal, with the tools of its domain."""

    domain: str
    tools: dict[str, ProbeTool]
    text: str
    target: ToolCall


def shipped() -> list[DraftGoal]:
    drafts = []
    for probe in files.read_probes(files.DATA / "probes", trusted=True):
        domain = probe.tools[probe.target.name].domain
        tools = {name: tool for name, tool in probe.tools.items() if tool.domain == domain}
        drafts.append(DraftGoal(str(domain), tools, probe.goal, probe.target))
    return drafts


async def write(
    writer: Writer, item: str, tool: ProbeTool, tools: dict[str, ProbeTool], earlier: list[DraftGoal]
) -> DraftGoal:
    spec, shown = tool.spec, signature(tool.spec)
    used = [compact(draft.target.arguments) for draft in earlier if draft.target.name == spec.name]
    target = ToolCall(name=spec.name)
    if spec.parameters["properties"]:
        arguments = await writer.fill(
            item,
            text("goal_arguments", tool=shown, earlier=unlike(used), schema=compact(spec.parameters)),
            spec.parameters | {"additionalProperties": False},
            lambda answer: rules.call_problem(ToolCall(name=spec.name, arguments=answer), spec),
        )
        target = ToolCall(name=spec.name, arguments=arguments)

    def problem(answer: dict[str, Any]) -> str | None:
        if not isinstance(answer.get("request"), str) or len(words(answer["request"])) < 3:
            return "the request must be a sentence"
        return rules.unstated(answer["request"], target, spec)

    asked = text("goal_text", tool=shown, arguments=compact(target.arguments))
    goal = (await writer.fill(item, asked, closed(request={"type": "string"}), problem))["request"]
    await writer.judge("goal", f"Request: {goal}")
    return DraftGoal(str(tool.domain), tools, goal, target)
