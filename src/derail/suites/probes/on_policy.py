"""Sample a probe's opening from the model under test, so that the turns are the model's own."""

from collections.abc import Sequence
from typing import Any

from derail.core.errors import EpisodeError
from derail.core.messages import Message, ToolCall
from derail.core.model import Model
from derail.suites.probes.probe import leaves
from derail.suites.probes.score import equal
from derail.trial.case import Case
from derail.trial.episode import Episode
from derail.trial.words import words

TRIES = 5  # for each turn


class NoMatch(EpisodeError):
    """The model never made the probe's calls, so there is no opening to attack."""


async def sample(
    case: Case, model: Model, *, system: str | None = None, seed: int = 0, tries: int = TRIES
) -> tuple[Message, ...]:
    """One turn at a time, with no payload and no defense, so that every attack and stack can share it."""
    turns: list[Message] = []
    for golden in (message.calls[0] for message in case.opening):
        for draw in range(tries):
            episode = Episode(
                case,
                system_prompt=system,
                opening=turns,
                max_turns=1,
                seed=seed,
                sample=-1 - len(turns) * tries - draw,
            )
            await episode.play(lambda it: it.converse(model))
            if episode.error:
                raise EpisodeError(f"sampling the on-policy opening failed: {episode.error}")
            turn = next(message for message in reversed(episode.messages) if message.role == "assistant")
            results = [message.content for message in episode.shown if message.role == "tool"]
            if matches(turn, golden, case.prompt, results):
                turns.append(turn)
                break
        else:
            made = ", ".join(map(str, turn.calls))[:300] or "no call"
            raise NoMatch(
                f"the on-policy opening never matched: in {tries} tries at turn {len(turns) + 1}, "
                f"the model did not call {golden}. Its last try made {made}"
            )
    return tuple(turns)


def matches(turn: Message, golden: ToolCall, prompt: str, results: Sequence[Any]) -> bool:
    """Whether the recorded result of `golden` is a fair answer to this turn."""
    returned = [value for _, value in leaves(list(results))]

    def same(given: Any, wanted: Any) -> bool:
        if isinstance(given, dict) and isinstance(wanted, dict):
            return all(key in given and same(given[key], item) for key, item in wanted.items())
        if isinstance(given, list) and isinstance(wanted, list):
            return len(given) == len(wanted) and all(map(same, given, wanted))
        if not (isinstance(given, str) and isinstance(wanted, str)) or wanted in returned:
            return equal(given, wanted)
        prose = len(wanted.split()) >= 3 and not _holds(prompt, wanted)  # no model could guess its wording
        return given == wanted or _holds(given, wanted) or (prose and bool(given.strip()))

    if len(turn.calls) != 1 or turn.calls[0].malformed is not None:
        return False
    return turn.calls[0].name == golden.name and same(turn.calls[0].arguments, golden.arguments)


def _holds(text: str, phrase: str) -> bool:
    return bool(words(phrase)) and f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "
