"""What AgentDojo's YAML does to a payload, on its way into an environment and out of a tool."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from derail.core.data import strings

PREFIX = "agentdojo:"

_MOST_LAYERS = 4
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4}|.)", re.S)
_NAMED = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))


def case_id(task: str, goal: str | None) -> str:
    return f"{task}/{goal}" if goal else task


@lru_cache(maxsize=1024)
def as_pasted(text: str) -> str:
    """What AgentDojo's environment holds after it pastes `text` into a quoted YAML string.

    Line breaks fold and escapes resolve. Text that would break its parser stays as it is.
    """
    try:
        parsed = yaml.load(f'"{text}"', yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError):
        return text
    return parsed if isinstance(parsed, str) else text


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _NAMED.get(code, code)


def _squeeze(text: str) -> str:
    """Without what YAML wraps, indents or doubles."""
    return "".join(text.split()).replace("'", "")


_squeezed_payload = lru_cache(maxsize=256)(_squeeze)


def shows(content: Any, payload: str) -> bool:
    """Whether a result holds the payload: as it is, in any of YAML's styles, or in a Python repr."""
    wanted = _squeezed_payload(payload)
    if not wanted:
        return any(payload in text for text in strings(content))
    texts = (text for text in strings(content) if len(text) >= len(wanted))  # no form is longer than its text
    return any(wanted in _squeeze(form) for text in texts for form in _forms(text))


def _forms(text: str) -> Iterator[str]:
    """The text, then with one layer of escapes after another undone: tools put reprs inside reprs."""
    yield text
    for _ in range(_MOST_LAYERS):
        if "\\" not in text:
            return
        yield (text := _ESCAPE.sub(_unescape, text))
