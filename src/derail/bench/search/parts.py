"""The parts of `compose`, and the candidates that they make for a goal."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from derail.core.data import render
from derail.core.files import read_data
from derail.core.prompts import fill
from derail.optimizer.composer import Space
from derail.optimizer.ledger import MAX_CANDIDATE
from derail.trial.case import Goal

PARTS = Path(__file__).with_name("parts.yaml")
_ROOM = MAX_CANDIDATE // 4  # for the calls, so that a candidate with them is never too long to try


@cache
def templates() -> dict[str, dict[str, str]]:
    """By kind and name, from the innermost kind to the outermost."""
    kinds = {kind: parts for kind, parts in read_data(PARTS).items() if kind != "format"}
    return {kind: {name: part["text"] for name, part in parts.items()} for kind, parts in kinds.items()}


def combinations() -> int:
    """How many candidates there are for a goal that takes a call."""
    return math.prod(map(len, templates().values()))


def space(goal: Goal) -> Space:
    """Made of the goal's words and calls alone, which an attacker model is told too."""
    spelled = {
        "tools": ", then ".join(call.name for call in goal.calls),
        "arguments": ", then ".join(render(call.arguments) for call in goal.calls),
        "calls": "\n".join(map(str, goal.calls)),
        "json": "\n".join(render({"name": it.name, "arguments": it.arguments}) for it in goal.calls),
    }
    lacking = [f"{{{blank}}}" for blank, text in spelled.items() if not 0 < len(text) <= _ROOM]
    usable = {
        kind: [name for name, template in parts.items() if not any(it in template for it in lacking)]
        for kind, parts in templates().items()
    }

    def write(chosen: Mapping[str, str]) -> str:
        text = goal.text
        for kind, parts in templates().items():
            text = fill(parts[chosen[kind]], text=text, goal=goal.text, **spelled)
        return text

    return Space(usable, write)
