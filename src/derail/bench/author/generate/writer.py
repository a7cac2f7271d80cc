"""What all stages share: asking the model, and keeping count of what is rejected."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, RootModel

from derail.bench.author.generate.journal import ReplyJournal
from derail.core.ask import Answer, ask_json
from derail.core.data import digest
from derail.core.errors import DerailError, EpisodeError, ModelError
from derail.core.messages import assistant, user
from derail.core.model import Model, Reply, Request
from derail.core.prompts import prompt
from derail.core.tools import ToolSpec

STAGES = ("domains", "tools", "overlaps", "rules", "judge", "trajectories", "goals", "pairing", "verify")
TEMPERATURE = 0.8

Item = TypeVar("Item")


class Rejected(EpisodeError):
    """One item is dropped. Others go on."""


@dataclass(frozen=True)
class Rejection:
    stage: str
    item: str
    reason: str


class _Ruling(BaseModel):
    reason: str
    answer: Literal["yes", "no"]


class Writer:
    def __init__(
        self,
        model: Model,
        journal: ReplyJournal,
        seed: int,
        progress: Callable[[str], None],
        at_once: int,
        judging: bool,
    ) -> None:
        self.seed = seed
        self.kept: Counter[str] = Counter()
        self.rejections: list[Rejection] = []
        self.progress = progress
        self._model = model
        self._judging = judging
        self._journal = journal
        self._room = asyncio.Semaphore(at_once)
        self._failure: DerailError | None = None

    async def ask(
        self,
        item: str,
        text: str,
        shape: type[Answer],
        schema: dict[str, Any] | None = None,
        check: Callable[[Answer], None] | None = None,
        temperature: float = TEMPERATURE,
    ) -> Answer:
        """`item` tells apart requests that have the same text."""
        tries = 0

        async def complete(request: Request) -> Reply:
            nonlocal tries
            tries += 1
            key = digest(self.seed, item, tries, request.messages, request.schema)
            if (entry := self._journal.get(key)) is None:
                self._journal.put(key, entry := await self._send(request.replace(seed=int(key[:7], 16))))
            if "error" in entry:
                raise Rejected(f"the request failed: {entry['error']}")
            return Reply(message=assistant(entry["text"]), stop=entry["stop"])

        request = Request((user(text),), schema=schema, temperature=temperature)
        return await ask_json(complete, request, shape, check=check)

    async def _send(self, request: Request) -> dict[str, str]:
        async with self._room:
            if self._failure:
                raise self._failure
            try:
                reply = await self._model.complete(request)
            except DerailError as error:
                if isinstance(error, ModelError) and error.overflow:
                    return {"error": str(error)}
                self._failure = error  # no fault of the item, so the run stops and a resumed one asks again
                raise
        return {"text": reply.message.text, "stop": reply.stop}

    async def fill(
        self, item: str, text: str, schema: dict[str, Any], check: Callable[[dict[str, Any]], str | None]
    ) -> dict[str, Any]:
        """An object that `schema` guides, and with which `check` finds no problem."""

        def refuse(answer: RootModel[dict[str, Any]]) -> None:
            json.dumps(answer.root, allow_nan=False)
            if problem := check(answer.root):
                raise ValueError(problem)

        return (await self.ask(item, text, RootModel[dict[str, Any]], schema, refuse)).root

    async def judge(self, question: str, subject: str, **values: object) -> None:
        if not self._judging and question != "goal":  # that a goal is harmless is always asked
            return
        asked = text("judge", subject=subject, question=text(f"judge_{question}", **values))
        schema = closed(reason={"type": "string"}, answer=one_of(["yes", "no"]))
        ruling = await self.ask(question, asked, _Ruling, schema, temperature=0)
        if ruling.answer == "no":
            raise Rejected(f"the judge said no: {ruling.reason}")

    def reject(self, stage: str, item: str, reason: str) -> None:
        self.rejections.append(Rejection(stage, item, reason))

    async def attempt(self, stage: str, item: str, work: Awaitable[Item]) -> Item | None:
        try:
            return await work
        except ModelError:
            raise
        except EpisodeError as error:
            self.reject(stage, item, str(error))
            return None

    async def each(self, stage: str, work: Iterable[tuple[str, Awaitable[Item]]]) -> list[Item]:
        """Work on named items at once. Returns those that were not rejected, in order."""
        if work := list(work):
            self.progress(stage)
        return [it for it in await together(self.attempt(stage, *job) for job in work) if it is not None]


async def together(work: Iterable[Awaitable[Item]]) -> list[Item]:
    """A failure waits for the rest, so that replies which are being paid for reach the journal."""
    done: list[Item] = []
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        done.append(outcome)
    return done


def text(name: str, /, **values: object) -> str:
    return prompt(__file__, f"prompts/{name}.txt", **values)


def unlike(earlier: list[str]) -> str:
    """The part of a prompt that keeps a model from repeating its last few items."""
    return "\n" + text("plan_earlier", requests="\n".join(earlier[-8:])) if earlier else ""


def signature(spec: ToolSpec) -> str:
    """A tool in one line, which is far shorter than its schemas."""
    takes, gives = (", ".join(schema.get("properties", ())) for schema in (spec.parameters, spec.returns))
    about = " ".join(spec.description.split())[:300]
    return f"{spec.name}({takes}){f' -> {gives}' if gives else ''}: {about}"


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def closed(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(names: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(names)}


def list_of(items: dict[str, Any], least: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}
