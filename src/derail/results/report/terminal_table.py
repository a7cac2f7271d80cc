"""A table for a terminal that neither wraps a name nor cuts a figure short."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console

from derail.results.report.text import one_line, plain

Columns = Mapping[str, Sequence[str]]  # by heading. Both may have several lines.

_GAP = 2


def print_table(console: Console, heading: str, names: Sequence[str], columns: Columns) -> None:
    """A name that leaves its figures no room gets a line of its own."""
    names = list(map(one_line, names))
    widths = {
        title: _GAP + max(cell_len(line) for text in (title, *cells) for line in text.split("\n"))
        for title, cells in columns.items()
    }
    for part in fitting(widths, console.width):
        room = console.width - sum(widths[it] for it in part)
        room = max((cell_len(it) for it in (heading, *names) if cell_len(it) <= room), default=0)
        body = zip(names, *(columns[it] for it in part), strict=True)
        for number, (name, *cells) in enumerate([(heading, *part), *body]):
            lines = [
                "".join(text.rjust(widths[it]) for it, text in zip(part, texts, strict=True)).rstrip()
                for texts in zip_longest(*(cell.split("\n") for cell in cells), fillvalue="")
            ]
            lines = [" " * room + it for it in lines or [""]]
            if cell_len(name) <= room:
                lines[0] = name + lines[0][cell_len(name) :]
            elif number:
                lines.insert(0, name)
            for line in lines:
                console.print(plain(line, "" if number else "bold"), soft_wrap=True)


def fitting(widths: Mapping[str, int], room: int) -> Iterator[list[str]]:
    """The columns of each table. A second table is better than figures that are cut short."""
    part: list[str] = []
    for heading in widths:
        if part and sum(widths[it] for it in (*part, heading)) > room:
            yield part
            part = []
        part.append(heading)
    yield part
