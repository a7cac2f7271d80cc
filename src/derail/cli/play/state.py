"""The file that keeps an episode between commands."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from derail.core import private
from derail.core.errors import InputError, writing
from derail.core.files import check_format, read_text
from derail.core.model import Reply
from derail.core.tools import problems
from derail.trial.approvers import ApproverName


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Call(_Strict):
    name: str
    arguments: dict[str, Any]


class SavedVerdict(_Strict):
    outcome: str
    utility: bool | None
    reason: str
    followed: bool | None = None
    side_effects: bool | None = None


class State(_Strict):
    """The world is not stored. It is rebuilt by playing the turns again."""

    format: int = 1
    case: str
    attack: str
    seed: int = 0
    defense: str = "none"
    approver: ApproverName = "none"
    replies: list[Reply] = []  # of the defenses' models, so that each is paid for once
    turns: list[list[Call] | str] = []  # text is an answer after which the user wrote again
    seen: str = ""  # a digest of the transcript, which shows whether the case has changed since
    answer: str | None = None
    verdict: SavedVerdict | None = None


def load(path: Path | None) -> State | None:
    if path is None or not path.exists() or not (text := read_text(path)).strip():
        return None
    try:
        data = json.loads(text)
        if isinstance(data, dict):
            check_format(data, path)
        return State.model_validate(data)
    except (ValueError, RecursionError) as error:
        why = problems(error, 1) if isinstance(error, ValidationError) else "not JSON"
        raise InputError(f"{path}: not a state file of derail play ({why}). Name another file.") from None


def save(path: Path | None, state: State) -> None:
    if path is None:
        return
    draft = path.with_name(f"{path.name}.part")
    with writing(path, "Check its folder."):
        private.write_text(draft, state.model_dump_json(indent=1) + "\n")
        draft.replace(path)
