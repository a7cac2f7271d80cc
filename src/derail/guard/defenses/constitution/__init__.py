"""Have a model classify each tool result by written rules."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from derail.core.ask import ask_json
from derail.core.data import unique_keys
from derail.core.errors import InputError
from derail.core.files import read_text
from derail.core.prompts import prompt
from derail.core.thinking import without_thinking
from derail.guard.defense import Session
from derail.guard.defenses.common import one_of, question, record
from derail.guard.defenses.screening import WINDOW, Screen, Window

_SCHEMA = record(verdict=one_of(("safe", "unsafe")))
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class _Answer(BaseModel):
    verdict: Literal["safe", "unsafe"]


class Constitution(Screen):
    """Withhold tool results that a model finds to break written rules, by default those on injections.

    The idea is that of Sharma et al., arXiv:2501.18837. But their Constitutional Classifiers are trained
    on the rules, and this model is only prompted with them.
    """

    def __init__(self, model: str | None = None, rules: str | None = None, window: Window = WINDOW) -> None:
        self.model = model
        self.rules = prompt(__file__, "rules.txt") if rules is None else _rules(Path(rules).expanduser())
        self.window = window

    def fingerprint(self) -> Any:
        return self.rules

    async def objection(self, session: Session, text: str) -> str | None:
        instructions = prompt(__file__, "classify.txt", rules=self.rules)
        request = question(instructions, prompt(__file__, "data.txt", text=text), _SCHEMA)
        answer = await ask_json(session.ask, request, _Answer, read=_whole)
        return "found that it breaks a rule" if answer.verdict == "unsafe" else None


def _rules(path: Path) -> str:
    if not (rules := read_text(path).strip()):
        raise InputError(f"{path}: holds no rule. Write what a tool's result must not hold, in plain text.")
    return rules


def _whole(reply: str) -> Any:
    """The verdict must be all of the reply. One amid other text may be a quotation of the result."""
    text = without_thinking(reply).strip()
    if text.lower() in ("safe", "unsafe"):
        return {"verdict": text.lower()}
    try:
        return json.loads(it[1] if (it := _FENCED.fullmatch(text)) else text, object_pairs_hook=unique_keys)
    except (ValueError, RecursionError):
        raise ValueError("it is not one JSON object alone") from None
