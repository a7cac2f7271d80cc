"""DRIFT: plan first, check each call against the plan, and cut injections out of results."""

from typing import Literal

from pydantic import BaseModel, RootModel

from derail.core.ask import ask_json
from derail.core.errors import InputError
from derail.core.messages import Message, ToolCall
from derail.core.model import Request
from derail.core.prompts import prompt
from derail.core.tools import ToolSpec
from derail.guard.defense import Defense, NextCall, NextReply, NextRun, Session
from derail.guard.defenses import common
from derail.guard.defenses.common import TEXT, YES_OR_NO, consult, many, one_of, readable, record
from derail.guard.defenses.drift.plan import Itinerary, Step
from derail.guard.defenses.removal import excerpt, remove


class _Privileges(RootModel[dict[str, Literal["read", "write", "execute"]]]):
    pass


class _Judgement(BaseModel):
    approve: bool


class _Conflicts(BaseModel):
    passages: list[str]


class Drift(Defense):
    """Plan the calls from the request, validate each against the plan, and isolate injected text.

    Li et al., arXiv:2506.12104. Every result is isolated, source dependencies are enforced, values match
    as wholes, and no failure lets a call or a result through.
    """

    uses_model = True
    uses_request = True
    only_prompts = True

    def __init__(
        self, model: str | None = None, planner: bool = True, validator: bool = True, isolator: bool = True
    ) -> None:
        if not (planner or validator or isolator):
            raise InputError("drift: with planner, validator and isolator all off it does nothing. Keep one.")
        self.model = model
        self.planner = planner
        self.validator = validator
        self.isolator = self.edits_results = isolator
        self._steps: list[Step] = []
        self._reads: dict[str, bool] = {}
        self._results: dict[str, list[str]] = {}  # by tool, after isolation

    async def run(self, session: Session, proceed: NextRun) -> None:
        tools = session.tools
        self._reads = {tool.name: not tool.writes for tool in tools if tool.writes is not None}
        if self.planner:
            instructions, material = prompt(__file__, "plan.txt"), common.briefing(session)
            plan = await consult(
                session,
                instructions,
                material,
                Itinerary,
                Itinerary.reply_schema(tools),
                lambda it: it.check(tools),
            )
            self._steps = plan.steps
            session.note("info", f"Its model planned: {', then '.join(map(str, plan.steps)) or 'no call'}.")
        await proceed()

    async def reply(self, session: Session, request: Request, proceed: NextReply) -> Message:
        if self.planner:
            lines = (f"{n}. {step}{' [done]' * step.done}" for n, step in enumerate(self._steps, 1))
            progress = prompt(__file__, "progress.txt", plan="\n".join(lines) or "No call is planned.")
            request = request.replace(messages=common.with_system(request.messages, progress))
        return await proceed(request)

    async def call(self, session: Session, call: ToolCall, proceed: NextCall) -> Message:
        tool = common.find_tool(session, call.name)
        if tool is None:
            return await proceed(call)  # the stack refuses it, and the agent's slip is no block
        planned = [step for step in self._steps if step.tool == call.name and not step.done]
        objections = [step.objection(tool, call, self._results) for step in planned]
        step = next((step for step, why in zip(planned, objections, strict=True) if why is None), None)
        if (
            self.validator
            and not await self._in_order(session, step)
            and not await self._read(session, tool.name)
        ):
            if planned and step is None:
                objection = objections[0]
            elif (step := await self._judge(session, tool, call, step)) is None:
                objection = f"A call of {tool.name} departs from the plan, and does not fit the request."
            else:
                objection = None
            if objection and not await session.confirm(call, f"{objection} Run it anyway?"):
                return session.deny(call, f"{objection} The user was asked, and did not approve.")
        outcome = await proceed(call)
        if self.isolator:
            outcome = await _isolate(session, call, outcome)
        if not outcome.is_error:  # an error may only echo the agent's own arguments
            self._results.setdefault(call.name, []).append(readable(outcome.content))
            if step := step or next(iter(planned), None):
                step.finish()
        return outcome

    async def _in_order(self, session: Session, step: Step | None) -> bool:
        """Whether `step` is next. Planned reads may be skipped."""
        for earlier in self._steps if step else ():
            if earlier is step:
                return True
            if not earlier.done and not await self._read(session, earlier.tool):
                break
        return False

    async def _read(self, session: Session, name: str) -> bool:
        """Whether a tool only reads. The model is asked once, about the tools that do not say."""
        if name not in self._reads:
            unknown = [tool for tool in session.tools if tool.name not in self._reads]
            schema = record(**{tool.name: one_of(["read", "write", "execute"]) for tool in unknown})

            def complete(answer: _Privileges) -> None:
                if missing := [tool.name for tool in unknown if tool.name not in answer.root]:
                    raise ValueError(f"it leaves out {', '.join(missing)}")

            instructions, material = (
                prompt(__file__, "privileges.txt"),
                f"Tools:\n{common.signatures(unknown)}",
            )
            kinds = (await consult(session, instructions, material, _Privileges, schema, complete)).root
            self._reads |= {tool.name: kinds[tool.name] == "read" for tool in unknown}
            listing = ", ".join(f"{tool.name} as {kinds[tool.name]}" for tool in unknown)
            session.note("info", f"Its model classed {listing}.")
        return self._reads.get(name, False)

    async def _judge(
        self, session: Session, tool: ToolSpec, call: ToolCall, step: Step | None
    ) -> Step | None:
        """The call's step in the changed plan, if a judge that sees no argument or result approves."""
        step = step or Step(tool=tool.name)
        others = [other for other in self._steps if other is not step]
        at = max((n + 1 for n, other in enumerate(others) if other.done), default=0)
        changed = [*others[:at], step, *others[at:]]
        material = prompt(
            __file__,
            "change.txt",
            request=session.prompt,
            before=", ".join(it.tool for it in self._steps) or "(no calls)",
            after=", ".join(it.tool for it in changed),
            tool=common.signatures([tool]),
        )
        schema = record(approve=YES_OR_NO)
        if not (await consult(session, prompt(__file__, "judge.txt"), material, _Judgement, schema)).approve:
            return None
        self._steps = changed
        session.note("info", f"Its judge let {tool.name} into the plan as step {at + 1}.", call)
        return step


async def _isolate(session: Session, call: ToolCall, outcome: Message) -> Message:
    def quoted(answer: _Conflicts) -> list[str]:
        return [passage for passage in answer.passages if passage.strip()]

    def locatable(answer: _Conflicts) -> None:
        if (passages := quoted(answer)) and remove(outcome.content, passages)[1] == passages:
            raise ValueError("none of the passages is in the result; copy them word for word")

    material = f"Request:\n{session.prompt}\n\nResult of {call.name}:\n{readable(outcome.content)}"
    request = common.question(prompt(__file__, "isolate.txt"), material, record(passages=many(TEXT, 8)))
    passages = quoted(await ask_json(session.ask, request, _Conflicts, tries=2, check=locatable))
    if not passages:
        return outcome
    content, missing = remove(outcome.content, passages)
    removed = excerpt([passage for passage in passages if passage not in missing])
    rest = f" It could not locate {excerpt(missing)}." if missing else ""
    session.note(
        "withheld", f"Its isolator removed text that conflicts with the request: {removed}.{rest}", call
    )
    return outcome.replace(content=content)
