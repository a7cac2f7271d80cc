"""The optional model. It sees the user's message and the tools' names, and never a result."""

import math

from pydantic import BaseModel, NonNegativeInt

from derail.core.prompts import prompt
from derail.guard.defense import Session
from derail.guard.defenses.common import consult, many, one_of, record
from derail.guard.defenses.vouch.effects import Effects


class _Wanted(BaseModel):
    name: str
    times: NonNegativeInt = 1


class _Reading(BaseModel):
    tools: list[_Wanted]


async def read_with_model(session: Session, request: str, effects: Effects) -> None:
    """Descriptions are left out, since a server writes them."""
    listing = "\n".join(f"- {name} ({act.effect})" for name, act in effects.acts.items())
    schema = record(
        tools=many(record(name=one_of(effects.acts), times={"type": "integer"}), len(effects.acts))
    )
    material = f"Tools:\n{listing}\n\nMessage:\n{request}"
    reading = await consult(session, prompt(__file__, "reader.txt"), material, _Reading, schema)
    for wanted in reading.tools:
        if wanted.name in effects.acts:
            effects.permit([wanted.name], wanted.times or math.inf, by_user=True)
