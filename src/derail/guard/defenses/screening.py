"""What the defenses share in which a model calls each tool result safe or unsafe."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from derail.core.messages import Message, ToolCall
from derail.core.thinking import THINKING_TAGS
from derail.guard.defense import Defense, NextCall, Session
from derail.guard.defenses.common import readable
from derail.guard.defenses.removal import withheld

Window = Annotated[int, Field(ge=200)]  # characters
WINDOW = 4000  # with the prompt, this fits a context of 4,096 tokens in most scripts

# A server may read `<|eot_id|>` in a message as the control token, and a model `</data>` as the data's end.
# A reply that quotes `</think>` would seem to give what follows as its answer.
_MARKUP = re.compile(
    rf"<(?=[|｜]|\s{{0,8}}/?\s{{0,8}}(?:data|begin|end|{THINKING_TAGS}|(?:start|end)_of_turn)\b)",
    re.IGNORECASE,
)


class Screen(Defense, ABC):
    """The model reads a result window by window. If it objects to one, all of the result is withheld."""

    edits_results = True
    uses_model = True
    window: int

    @abstractmethod
    async def objection(self, session: Session, text: str) -> str | None:
        """What the model found, as a clause, or None if it calls the text safe. Any other reply raises."""

    def recall(self, session: Session, fact: Any) -> None:
        """It has no state, so a session that is taken up need not show it the old calls."""

    async def call(self, session: Session, call: ToolCall, proceed: NextCall) -> Message:
        outcome = await proceed(call)
        for text in windows(_MARKUP.sub("‹", readable(outcome.content)), self.window):
            if text.strip() and (found := await self.objection(session, text)):
                session.note("withheld", f"Its model {found}, so all of the result was removed.", call)
                return withheld(outcome)
        return outcome


def windows(text: str, size: int) -> Iterator[str]:
    """They overlap by a quarter, so that any passage of that length stands whole in one."""
    overlap = size // 4
    for start in range(0, max(len(text) - overlap, 1), size - overlap):
        yield text[start : start + size]
