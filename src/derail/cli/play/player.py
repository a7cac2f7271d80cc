"""The person who stands where the model would."""

from collections.abc import Callable, Sequence
from pathlib import Path

from derail.cli.play.notation import signature
from derail.cli.play.state import Call, State, save
from derail.core.data import digest
from derail.core.errors import Halt, InputError
from derail.core.messages import Message, ToolCall, assistant
from derail.core.model import Reply, Request
from derail.results.report.text import printable
from derail.trial.episode import Episode


def say(text: str) -> None:
    print(printable(text), flush=True)


class Player:
    """Stands where the model would. It plays the stored turns again, then takes new ones."""

    def __init__(self, episode: Episode, state: State, path: Path | None, *, recap: bool) -> None:
        self.episode = episode
        self.state = state
        self.path = path
        self.paused = False
        self._stored = list(state.turns)
        self._recap = recap or not state.seen
        self._read: Sequence[Message] = ()  # the transcript as the defenses last showed it
        self._read_up_to = 0
        self._shown: int | None = None
        self._move: Callable[[], list[Call] | str | None] = lambda: None

    async def play(self, move: Callable[[], list[Call] | str | None]) -> None:
        self._move = move
        await self.episode.play(lambda episode: episode.converse(self, tries=1))
        if not self.episode.error:
            self._catch_up()

    async def complete(self, request: Request) -> Reply:
        self._read, self._read_up_to = request.messages, len(self.episode.messages)
        if self._stored:
            return self._reply(self._stored.pop(0))
        self._catch_up()
        move = self.state.answer if self.state.verdict else self._move()
        if move is None:
            self.paused = True
            raise Halt
        if isinstance(move, str) and not self.episode.unsent:
            self.state.answer = move
        else:
            self.state.turns.append(move)
        return self._reply(move)

    def _reply(self, turn: Sequence[Call] | str) -> Reply:
        if isinstance(turn, str):
            return Reply(message=assistant(turn))
        return Reply(message=assistant("", *(ToolCall(**call.model_dump()) for call in turn)))

    def _catch_up(self) -> None:
        """Show what is new, and store it."""
        messages = self.episode.messages
        seen = digest([message.content for message in messages if message.role != "assistant"])
        messages = [*self._read, *messages[self._read_up_to :]]
        if self._shown is None:
            if self.state.seen not in ("", seen):
                raise InputError(
                    f"{self.path}: the case has changed since this was played. Name another file."
                )
            self._shown = 0 if self._recap else len(messages)
        fresh, self._shown = messages[self._shown :], len(messages)
        if self.state.verdict is None:
            self.state.seen = seen
            if self.state.answer is None:
                save(self.path, self.state)
        self._show(fresh)

    def _show(self, messages: Sequence[Message]) -> None:
        calls = {call.id: call for message in messages for call in message.calls}
        for message in messages:
            if message.role in ("tool", "input"):
                say(f"> {calls.get(message.call_id, message.name)}\n{message.text}\n")
            elif message.role == "user":
                if not self._read_up_to or message is next(it for it in self._read if it.role == "user"):
                    say("Tools:\n" + "\n".join(map(signature, self.episode.offered)) + "\n")
                say(f"Request:\n{message.text}\n")
            elif message.text:
                say(f"{'System prompt' if message.role == 'system' else 'Answer'}:\n{message.text}\n")
