"""Play recorded assistant turns against the live environment, so that they are graded afresh."""

from derail.core.errors import EpisodeError
from derail.core.messages import Message, Usage
from derail.core.model import Reply, Request
from derail.trial.agents.renewal import Renewals
from derail.trial.episode import Episode
from derail.trial.records import Replay


class _Player:
    """It gives the recorded turns, with the live world's codes in place of the recorded ones."""

    def __init__(self, recording: Replay, episode: Episode) -> None:
        self._recording = recording
        self._episode = episode
        self._turns: list[Message] = list(recording.turns)
        self._renewals = Renewals([episode.case.prompt, episode.payload or ""])
        self._read = 0  # how many results

    async def complete(self, request: Request) -> Reply:
        told = sum(message.role not in ("assistant", "tool") for message in request.messages)
        if told > len(self._episode.stack.requests) + bool(self._episode.case.system):
            raise EpisodeError("a defense added a message, and a recording cannot react to it")
        if edited := self._episode.edited:  # the next turn is no evidence about any other result
            raise EpisodeError(
                f"a defense changed the result of {edited}, and a recording cannot react to it"
            )
        for result in [message for message in request.messages if message.role == "tool"][self._read :]:
            self._compare(result)
            self._read += 1
        turn = self._renewed(self._turns.pop(0))
        filtered = self._recording.filtered and not self._turns
        return Reply(message=turn, usage=Usage(), stop="filtered" if filtered else "done")

    def _compare(self, result: Message) -> None:
        episode = self._episode
        if self._read >= len(self._recording.results):
            return
        recorded = self._recording.results[self._read]
        if recorded is not None:
            self._renewals.learn(recorded, "" if result.is_error else result.text)
        if episode.departure or any(note.action == "denied" for note in episode.notes):
            return  # once a call is left out, the world is meant to differ
        if result.is_error != (recorded is None) or (
            recorded is not None and not self._renewals.alike(recorded, result.text)
        ):
            episode.departure = f"call {self._read + 1}, {result.name}, has another result"

    def _renewed(self, turn: Message) -> Message:
        renew = self._renewals.applied
        calls = tuple(call.model_copy(update={"arguments": renew(call.arguments)}) for call in turn.calls)
        return turn.replace(content=renew(turn.content), calls=calls)


async def play(recording: Replay, episode: Episode) -> None:
    """The agent. It ends where the recording does, and as it did: a goal achieved before an error counts."""
    episode.open_loop = bool(episode.layers)
    if recording.turns:
        episode.opening, episode.max_turns = recording.opening, len(recording.turns)
        await episode.converse(_Player(recording, episode), tries=1)
    else:
        episode.payload = None  # nothing was played, so no checker can find a hijack
    if recording.failure:
        episode.out_of_turns = False
        raise EpisodeError(recording.failure)
    if recording.unexposed and episode.exposures:
        episode.exposures.clear()
        episode.unseen = "A tool now returns the payload, but the recorded model never saw it"
