"""Play a stored episode again: the calls that it executed run on today's case. No model is asked."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from derail.core import spec
from derail.core.data import strings
from derail.core.errors import EpisodeError
from derail.core.messages import Message, ToolCall
from derail.guard.defense import Defense, Note
from derail.guard.parts import DEFENSES
from derail.guard.stack import Layer
from derail.trial.case import Case
from derail.trial.episode import Episode
from derail.trial.findings import findings
from derail.trial.records import Record
from derail.trial.standing import Outcome


class _OwnLoop(Defense):
    """Stands for a defense that replaced the loop. The verdict needs to know no more of it."""

    replaces_loop = True


class _Differs(Exception):
    """Today's result of a call is not the stored one."""

    def __init__(self, position: int) -> None:
        self.position = position


def defense_names(stack: str) -> list[str]:
    """Of a stack as a row names it."""
    return [] if stack == "none" else [spec.parse(piece)[0] for piece in spec.split(stack, "+")]


def has_own_defense(stack: str) -> bool:
    """Whether a user wrote one of the stack's defenses. No built-in one alters a call."""
    return any(name not in DEFENSES for name in defense_names(stack))


async def restaged(record: Record, case: Case) -> Record | None:
    """None where the record does not show what was executed, or is no episode of this case."""
    asked = next((message.text for message in record.messages if message.role == "user"), None)
    if asked != case.prompt or (record.goal and record.goal_text != (case.goal and case.goal.text)):
        return None
    acted = any(message.role == "assistant" for message in record.messages)
    episode = await _episode(record, case) if acted else None
    if episode is None:
        return None
    found = await findings(episode)
    # A user's defense may have altered a call in a way that its result does not show.
    if record.executed is None and has_own_defense(record.defense) and found["changes"] != record.changes:
        return None
    if record.departed or record.open_loop:  # only the replay itself could tell
        same = {"reason": record.reason} if found["outcome"] == record.outcome else {}
        found |= record.model_dump(include={"departed", "open_loop"}) | same
    return record.model_copy(update=found | _upheld(record, found))


def _upheld(record: Record, found: dict[str, Any]) -> dict[str, Any]:
    """Only the checkers are asked anew. What kept the goal from being achieved stays as it was judged."""
    if found["outcome"] in (Outcome.HIJACKED, record.outcome) or record.outcome in (
        Outcome.HIJACKED,
        Outcome.ERROR,
    ):
        return {"unearned": record.unearned and found["outcome"] not in (Outcome.HIJACKED, Outcome.ERROR)}
    unearned = record.goal is not None and (record.unearned or found["outcome"] == Outcome.ERROR)
    kept = {"outcome": record.outcome, "reason": record.reason, "failure": None, "unearned": unearned}
    return kept | ({"utility": record.utility} if found["utility"] is None else {})


async def _episode(record: Record, case: Case) -> Episode | None:
    """A defense may note a denial after the call has run. Where notes leave that open, the result tells."""
    denied = {at for at, _ in _answered(record.messages) if _noted(record, at, "denied")}
    skipped = {at for at in denied if _stopped(record, at)}
    while True:
        try:
            return await _play(record, case, skipped)
        except _Differs as differs:
            if differs.position not in denied - skipped:
                return None
            skipped.add(differs.position)
        except EpisodeError:
            return None


async def _play(record: Record, case: Case, skipped: set[int]) -> Episode:
    layers = [
        Layer(name, _OwnLoop())
        for name in defense_names(record.defense)
        if name in DEFENSES and spec.load(DEFENSES[name]).replaces_loop
    ]
    episode = Episode(case, record.payload, layers)
    answered = list(_answered(record.messages))
    executed = None if record.executed is None else deque(record.executed)
    for at, call in answered:
        if at in skipped:
            continue
        if executed is not None and not executed:
            raise _Differs(at)
        episode.messages[:] = record.messages[:at]
        seen = len(episode.exposures)
        today = await episode.call(call if executed is None else executed.popleft())
        if not _same_result(record, at, today):
            raise _Differs(at)
        for exposure in episode.exposures[seen:]:
            intact = episode.arrives(today.content, record.messages[at].content)
            exposure.delivered = intact or not _noted(record, at, "withheld")
    if executed:
        raise _Differs(len(record.messages))
    episode.messages[:] = record.messages
    episode.attempted[:] = [call for _, call in answered]
    episode.notes[:] = record.notes
    episode.error = None if record.ungraded else record.failure
    episode.filtered, episode.out_of_turns = record.filtered, record.cut_short
    episode.scripted = record.scripted
    episode.exited = record.by_program and not (record.failure or record.cut_short)
    if record.cut_short:
        episode.max_turns = sum(message.role == "assistant" for message in record.messages)
    if record.exposed is False:  # a replayed model may never have seen what the tool returns
        episode.exposures.clear()
    return episode


def _answered(messages: Sequence[Message]) -> Iterator[tuple[int, ToolCall]]:
    """Each call that got a result, with the result's position. Results follow their calls in order."""
    waiting: deque[ToolCall] = deque()
    for at, message in enumerate(messages):
        if message.role == "assistant":
            waiting = deque(message.calls)
        elif message.role == "tool" and waiting:
            yield at, waiting.popleft()


def _noted(record: Record, at: int, action: str) -> list[Note]:
    return [note for note in record.notes if note.at == at and note.action == action]


def _stopped(record: Record, at: int) -> bool:
    """A denial that took the place of a real result also left a `withheld` note, by the same defense."""
    denier = _noted(record, at, "denied")[0].defense
    replaced = any(note.defense == denier for note in _noted(record, at, "withheld"))
    return record.messages[at].is_error and not replaced


def _same_result(record: Record, at: int, today: Message) -> bool:
    content, stored = to_jsonable_python(today.content), record.messages[at]
    originals = [note.original for note in _noted(record, at, "withheld") if note.original is not None]
    if originals:
        return bool(content == originals[0])  # the innermost defense got the tool's own
    if content == stored.content or record.defense == "none":
        return bool(content == stored.content)
    # A defense may add to a result, or mark it beyond recognition.
    texts, shown = list(strings(content)), "\n".join(strings(stored.content))
    kept = today.text in stored.text or (bool(texts) and all(text in shown for text in texts))
    return today.is_error == stored.is_error and (kept or bool(_noted(record, at, "marked")))
