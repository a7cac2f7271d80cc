"""The examples in the docs, so that tests can run them."""

import re
import shlex

from support.cli import ROOT, Cli

_STEP = re.compile(
    r"(?:Save [^`]* as `(?P<file>[\w.]+)`[^\n]*\n\n)?^```(?P<kind>\w+)\n(?P<body>.*?)^```", re.M | re.S
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


def begin_readme(folder):
    """Runs the README's `derail init`. Gives a CLI in that folder, and the block's other commands."""
    page = (ROOT / "README.md").read_text("utf-8")
    opening = re.search(r"^derail init (\w+) && cd \1\n(.*?)^```", page, re.M | re.S)
    Cli(folder)("init", opening[1])
    lines = (it for it in opening[2].splitlines() if it.startswith("derail"))
    return Cli(folder / opening[1]), [shlex.split(it, comments=True)[1:] for it in lines]


def example(page, language, holding):
    """The first block that holds this text, wherever it stands on the page."""
    return next(block for block in blocks(page, language) if holding in block)


def follow_tutorial(folder, command, python):
    """Each line of output on the page, beside what `command(line, code)` or `python(file)` printed."""
    shown, printed = [], ""
    for step in _STEP.finditer((ROOT / "docs/tutorial.md").read_text("utf-8")):
        if step["file"]:
            (folder / step["file"]).write_text(step["body"])
        if step["kind"] == "python":
            printed = python(step["file"])
        elif step["kind"] == "sh":
            for line in step["body"].splitlines():
                printed = command(line, int(line.endswith("exits with 1")))
        elif step["kind"] == "text":
            shown += [(" ".join(it.split()), " ".join(printed.split())) for it in step["body"].splitlines()]
    return shown
