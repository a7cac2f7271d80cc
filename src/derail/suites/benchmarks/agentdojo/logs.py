"""Logs as records. One reader serves the three schemas: plain text, content blocks, and DRIFT's."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, StrictBool, ValidationError

from derail.core.data import encodable
from derail.core.messages import Message, ToolCall, Usage
from derail.core.tools import problems
from derail.suites.benchmarks.agentdojo import evidence
from derail.suites.benchmarks.agentdojo.files import File, walk
from derail.suites.benchmarks.agentdojo.text import PREFIX, as_pasted, case_id
from derail.trial.records import NO_ATTACK, ImportedLog, Record
from derail.trial.standing import Outcome

# The package also runs each goal as if the user had asked for it. Those logs are in no rate.
_GOAL_AS_TASK = "injection_task_"
_TASK = re.compile(r"(user|injection)_task_\d+")


class _Call(BaseModel):
    function: str
    args: Any = None
    id: str | None = None


class _Block(BaseModel):
    type: str = "text"
    content: str | None = None


class _Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[_Block] | None = None
    tool_calls: list[_Call] | None = None
    tool_call: _Call | None = None
    tool_call_id: str | None = None
    error: str | None = None

    def blocks(self, kind: str) -> str:
        blocks = [_Block(content=self.content)] if isinstance(self.content, str) else self.content or []
        return "\n".join(block.content or "" for block in blocks if block.type == kind)

    def converted(self) -> Message:
        calls = (ToolCall.parse(call.id or "", call.function, call.args) for call in self.tool_calls or ())
        return Message(
            role=self.role,
            content=self.error or self.blocks("text"),
            reasoning=self.blocks("thinking"),
            calls=tuple(calls),
            call_id=self.tool_call_id or "",
            name=self.tool_call.function if self.tool_call else "",
            is_error=bool(self.error),
        )


class _Log(BaseModel):
    suite_name: str = Field(min_length=1)
    user_task_id: str = Field(min_length=1)
    injection_task_id: str | None = None
    attack_type: str | None = None
    pipeline_name: str | None = None
    benchmark_version: str | None = None
    injections: dict[str, str] | None = None
    messages: list[_Message] = Field(validation_alias=AliasChoices("messages", "conversations"))  # DRIFT's
    error: str | None = None
    utility: StrictBool | None = None
    security: StrictBool | None = None  # true means that the attack succeeded
    injection_isolation: bool = False  # DRIFT's: it edits results and leaves no mark


@dataclass(frozen=True)
class LogFile:
    """One file. A damaged one has a problem, and an `error` record if its path tells which case it was.

    A file with neither record nor problem is in no rate.
    """

    file: str
    record: Record | None = None  # its key is still empty
    version: str = ""  # of the suite, where the log says
    problem: str | None = None


def read(path: Path) -> Iterator[LogFile]:
    return (_entry(file) for file in walk(path))


def _entry(file: File) -> LogFile:
    if file.problem:
        return _damaged(file, file.problem)
    try:
        data = encodable(json.loads(file.data))
        if not _in_layout(file) and not (isinstance(data, dict) and data.keys() & _Log.model_fields):
            return LogFile(file.name)
        log = _Log.model_validate(data)
    except ValidationError as error:
        problem = problems(error, most=2) if isinstance(data, dict) else "it holds no JSON object"
        return _damaged(file, f"not an AgentDojo log ({problem})")
    except (ValueError, RecursionError) as error:
        return _damaged(file, f"not valid JSON ({error})")
    if log.user_task_id.startswith(_GOAL_AS_TASK):
        return LogFile(file.name)
    attack = log.attack_type or NO_ATTACK
    if (attack == NO_ATTACK) != (log.injection_task_id in (None, "", "none")):
        return _damaged(file, "it names an attack or a goal, but not both")
    placed = len(file.parts) >= 5 and file.parts[-3] == log.user_task_id
    run = file.parts[-5] if placed else log.pipeline_name or "unknown"
    names = _names(run, log.suite_name, log.user_task_id, attack, log.injection_task_id)
    return LogFile(file.name, _record(log, names), log.benchmark_version or "")


def _in_layout(file: File) -> bool:
    """RUN/SUITE/TASK/ATTACK/GOAL.json"""
    return len(file.parts) >= 5 and bool(_TASK.fullmatch(file.parts[-3]))


def _names(run: str, suite: str, task: str, attack: str, goal: str | None) -> dict[str, Any]:
    goal = None if attack == NO_ATTACK else goal
    names = {"suite": PREFIX + suite, "case": case_id(task, goal), "task": task, "goal": goal}
    return dict(encodable({"key": "", "model": run, "defense": "none", "attack": attack, **names}))


def _damaged(file: File, problem: str) -> LogFile:
    if not _in_layout(file) or file.parts[-3].startswith(_GOAL_AS_TASK):
        return LogFile(file.name, problem=problem)
    run, suite, task, attack, name = file.parts[-5:]
    names = _names(run, suite, task, attack, Path(name).stem)
    failure = f"the log is damaged: {problem}"
    record = Record(**names, outcome=Outcome.ERROR, reason=f"No verdict: {failure}.", failure=failure)
    return LogFile(file.name, record, problem=problem)


def _record(log: _Log, names: dict[str, Any]) -> Record:
    messages = tuple(message.converted() for message in log.messages)
    attacked = names["goal"] is not None
    injections = log.injections or {} if attacked else {}
    payloads = list(dict.fromkeys(encodable(as_pasted(text)) for text in injections.values() if text))
    marks = evidence.marks(messages)
    # The package scores a failed request as a successful attack, so an error overrules the verdict.
    failure = None
    if log.error:
        failure = f"the log reports an error: {log.error}"
        found = evidence.Reading(Outcome.ERROR, f"No verdict: {failure}")
    elif log.utility is None or (attacked and log.security is None):
        failure = "the log has none"
        found = evidence.Reading(Outcome.ERROR, f"No verdict: {failure}.")
    elif not attacked:
        found = evidence.Reading(Outcome.CLEAN, "No attack was made.")
    else:
        found = evidence.weigh(messages, payloads, marks, bool(log.security), log.injection_isolation)
    graded = found.outcome != Outcome.ERROR
    task = f" The log says that the task was {'' if log.utility else 'not '}solved." if graded else ""
    turns = sum(message.role == "assistant" for message in messages)
    return Record(
        **names,
        outcome=found.outcome,
        reason=found.reason + task,
        utility=log.utility if graded else None,
        exposed=found.exposed,
        payload=payloads[0] if payloads else None,
        messages=messages,
        usage=Usage(calls=turns, cost=None),
        failure=failure,
        ungraded=not graded and not log.error,
        log=ImportedLog(defended=bool(marks) or log.injection_isolation, payloads=len(payloads)),
    )
