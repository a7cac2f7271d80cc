"""An episode under the stack that the state names."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from functools import partial

from derail.cli.play.state import State
from derail.core.errors import InputError, warn
from derail.core.model import FunctionModel, Model, Reply, Request
from derail.guard.defense import Need, Situation, require
from derail.guard.parts import parts_of
from derail.trial.approvers import approver
from derail.trial.case import Case
from derail.trial.episode import Episode

_LACKING: dict[Need, str] = {"loop": "so there would be no turn for you to play. Choose another defense."}


async def _remembered(model: Model, stored: Iterator[Reply], state: State, request: Request) -> Reply:
    """The stored replies come first, since each command plays the episode from its start."""
    if (reply := next(stored, None)) is None:
        state.replies.append(reply := await model.complete(request))
    return reply


@contextlib.asynccontextmanager
async def defended(case: Case, payload: str | None, state: State) -> AsyncIterator[Episode]:
    stored, layers = iter(tuple(state.replies)), []
    async with contextlib.AsyncExitStack() as models:
        for part in parts_of(state.defense):
            require(part.name, part.make(), _LACKING)
            for notice in part.check(Situation(case.suite, case.kind, case.specs, case.manifest)):
                warn(notice)
            part.make().prepare()
            model = None
            if part.uses_model:
                if not part.model:
                    raise InputError(f"{part.name} asks a model, and none is named. Add ,model=MODEL to it.")
                from derail.models.metering.limits import Limits
                from derail.models.metering.metered import Metered

                metered = Metered(part.model, Limits())
                models.push_async_callback(metered.close)
                model = FunctionModel(partial(_remembered, metered, stored, state))
            layers.append(part.layer(model))
        yield Episode(
            case, payload, layers, approver=approver(state.approver, case, attacked=payload is not None)
        )
