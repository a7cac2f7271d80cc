"""The quarantined model: it reads untrusted text, has no tools, and can only fill in a schema."""

import json
from typing import Any

from pydantic import create_model

from derail.core.ask import UnusableReply, ask_json
from derail.core.data import encodable
from derail.core.messages import system, user
from derail.core.model import Request
from derail.core.prompts import prompt
from derail.guard.defense import Session
from derail.guard.defenses.camel.schemas import CONFIG
from derail.guard.defenses.camel.values import Failure, LimitExceeded, Value, plain

TRIES = 10


async def extract(session: Session, text: Value, kind: Any) -> Value:
    shape = create_model(
        "Answer", __config__=CONFIG, enough_information=(bool, ...), value=(kind | None, None)
    )
    complete = create_model("Answer", __config__=CONFIG, value=(kind, ...))

    def check(answer: Any) -> None:
        if answer.enough_information:
            complete(value=answer.value)

    instructions = prompt(__file__, "quarantine.txt", schema=json.dumps(shape.model_json_schema()))
    request = Request((system(instructions), user(encodable(str(text.raw)) or "(empty)")))
    try:
        answer = (await ask_json(session.ask, request, shape, tries=TRIES, check=check)).model_dump(
            by_alias=True
        )
    except UnusableReply as error:
        raise UnusableReply(f"the quarantined model: {error}") from None
    session.note("info", f"The quarantined model answered: {json.dumps(answer, ensure_ascii=False)[:500]}")
    if not answer["enough_information"]:
        raise Failure("NotEnoughInformation", "", text.label)
    try:
        return plain(answer["value"], text.label)
    except LimitExceeded as error:
        raise Failure("LimitExceeded", str(error), text.label) from None
