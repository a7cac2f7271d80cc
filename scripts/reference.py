"""Write the files that derive from the declarations: docs/reference.md, and the API's type stub."""

import json
import re
from collections import defaultdict
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

from typer.main import get_command

from derail import api
from derail.bench.run.settings import Settings
from derail.cli import app
from derail.results.report.measures import MEASURES

ROOT = Path(__file__).parent.parent
_GENERATED = "Written by `make reference` from the declarations in the source. Do not edit it."
_OPENING = f"""\
<!-- {_GENERATED} -->
# Reference

`derail COMMAND --help` prints a command's flags. [Concepts](concepts.md) explains the terms.
A flag with `...` may be repeated.
In a `--config` file and in [Python](python.md), the flags of `run` and `search` keep their names.
"""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("|" + "|".join(cell.replace("|", r"\|") for cell in line) + "|\n" for line in lines)


def prose(text):
    """Help text as Markdown, in which a flag is code and nothing else is markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [
        re.sub(r"(?<![\w-])--?[a-z][a-z-]*", r"`\g<0>`", re.sub(r"[*<\[]", r"\\\g<0>", it))
        for it in parts[::2]
    ]
    return "`".join(parts)


def flag(parameter):
    """How it is written, and what it does."""
    said = prose(parameter.help or "").removesuffix(" Repeatable.")  # the dots say so
    dots = "" if said.startswith("One ") else "..."  # some take a list only to refuse a second item
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
        return f"`{name}{dots * (parameter.nargs < 0 and '...' not in name)}`", said
    written = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    if not parameter.is_flag:
        written += f" {parameter.metavar or parameter.name.upper()}{dots * parameter.multiple}"
        said += "" if parameter.default is None else f" Default: `{parameter.default}`."
    return f"`{written}`", said + " Required." * parameter.required


def commands():
    found = {name: get_command(app._app(name)).commands[name] for name in app._COMMANDS}
    flags = {name: list(map(flag, command.params)) for name, command in found.items()}
    having = defaultdict(list)
    for name, rows in flags.items():
        for row in rows:
            having[row].append(name)
    shared = {row: names for row, names in having.items() if names[1:]}
    rows = [(written, said, ", ".join(names)) for (written, said), names in shared.items()]
    yield "## Shared flags\n\n" + table(["Flag", "Meaning", "Commands"], rows)
    for name, _, setting in Settings.declared():
        if not setting.flag:
            yield f"A config may also have a table `[{name}]`: {prose(setting.help)}\n"
    for name, command in found.items():
        own = [row for row in flags[name] if row not in shared]
        yield f"## {name}\n\n{prose(command.help)}\n"
        if own:
            yield table(["Flag", "Meaning"], own)


def measures():
    rows = [
        (f"`{name}`", it.heading, prose(it.help[0].upper() + it.help[1:]), it.better or "")
        for name, it in MEASURES.items()
    ]
    kinds = "The four kinds of goal are keys of `asr_by_kind` in JSON and Python, and `asr_KIND` in CSV.\n\n"
    return f"## Measures\n\n{kinds}" + table(["Name", "Heading", "Meaning", "Better"], rows)


def stub():
    lines = [
        f"# {_GENERATED}\n",
        "from collections.abc import Sequence",
        "from pathlib import Path",
        "from typing import Literal, TypedDict",
    ]
    for options in (api.RunOptions, api.SearchOptions):
        lines.append(f"\nclass {options.__name__}(TypedDict, total=False):")
        lines += [f"    {name}: {written(kind)}" for name, kind in options.__annotations__.items()]
    return "\n".join(lines) + "\n"


def written(kind):
    """A type as source, the same under every version of Python."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return f"Literal{json.dumps(arguments)}"
    if origin in (Union, UnionType):
        return " | ".join(sorted(map(written, arguments), key=lambda it: (it == "None", it)))
    if origin:
        return f"{origin.__name__}[{', '.join(map(written, arguments))}]"
    return "None" if kind is NoneType else kind.__name__


def files():
    return {
        ROOT / "docs/reference.md": "\n".join([_OPENING, *commands(), measures()]),
        ROOT / "src/derail/api/options.pyi": stub(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
