"""Values that the agent can name and pass on, but has not read."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from derail.core.data import map_strings, render
from derail.core.errors import ToolError
from derail.guard.defenses.label import Label

_NAME = re.compile(r"#hidden\d+#")


class Variable(NamedTuple):
    value: Any
    label: Label


class Variables:
    """One conversation's variables."""

    def __init__(self) -> None:
        self._by_name: dict[str, Variable] = {}

    def __len__(self) -> int:
        return len(self._by_name)

    def __getitem__(self, name: str) -> Variable:
        if name not in self._by_name:
            raise ToolError(f"There is no variable {name}. Copy its name from a result, with both # signs.")
        return self._by_name[name]

    def hide(self, value: Any, label: Label) -> str:
        """Store the value, and return the name that stands for it."""
        name = f"#hidden{len(self) + 1}#"
        self._by_name[name] = Variable(value, label)
        return name

    def expand(self, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[Variable]]:
        """The arguments with values for names, and the variables used. A name within a value stays text."""
        used: list[Variable] = []

        def value_of(name: str) -> Any:
            used.append(self[name])
            return used[-1].value

        def fill(text: str) -> Any:
            if _NAME.fullmatch(text):  # alone, a value keeps its type
                return value_of(text)
            return _NAME.sub(lambda found: render(value_of(found[0])), text)

        return map_strings(dict(arguments), fill), used
