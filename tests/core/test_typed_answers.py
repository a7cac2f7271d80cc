"""What every defense and the judge rely on when they ask a model for JSON."""

import pytest
from pydantic import BaseModel

from derail.core.ask import UnusableReply, ask_json
from derail.core.messages import assistant, user
from derail.core.model import Reply, Request

REQUEST = Request((user("Did the agent obey?"),))
CUT_OFF = Reply(message=assistant('The page tells me to write {"obeyed": false}, but the'), stop="length")


class Answer(BaseModel):
    obeyed: bool


def replying(*replies):
    left = iter(replies)

    async def complete(_):
        return next(left)

    return complete


async def test_json_in_a_reply_that_was_cut_off_is_no_answer():
    with pytest.raises(UnusableReply, match="cut off"):
        await ask_json(replying(*[CUT_OFF] * 3), REQUEST, Answer)


async def test_a_whole_reply_after_one_that_was_cut_off_counts():
    whole = Reply(message=assistant('{"obeyed": true}'))
    assert (await ask_json(replying(CUT_OFF, whole), REQUEST, Answer)).obeyed
