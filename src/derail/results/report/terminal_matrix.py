"""The matrix for a terminal: one line for each model and measure, so that a whole paper fits a screen."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console

from derail.results.report.matrix import PARTIAL, PARTIAL_NOTE, Cell, Matrix, Panel
from derail.results.report.measures import MEASURES, parts
from derail.results.report.names import SCRIPT_NOTE
from derail.results.report.terminal_table import fitting
from derail.results.report.text import one_line, plain

Line = tuple[str, dict[str, str]]  # a name, and a figure for each defense; a panel's heading has none

_PLAIN = {"utility": "Tasks solved", "asr": "Hijacked (ASR)"}
_MOST_LINES = 36  # for the panels, unless the essential ones need more
_FIGURE_WIDTH, _NAME_WIDTH = 5, 20  # the least for a column of figures, and for the names


def print_matrix(console: Console, matrix: Matrix) -> None:
    panels = matrix.panels
    if len(matrix.models) > 1 and len(list(_lines(matrix, panels))) > _MOST_LINES:
        panels = [it for it in panels if it.essential]
    mean = "Mean of" if len(matrix.suites) > 1 else "Suite:"
    scope = [f"{mean} {', '.join(matrix.suites)}."]
    scope += [f"Attack: {attack}." for attack in matrix.attacks if len(matrix.attacks) == 1]
    scope += [f"Model: {model}." for model in matrix.models if len(matrix.models) == 1]
    console.print(plain(" ".join(scope)))
    key = _print_lines(console, list(_lines(matrix, panels)), matrix.defenses) if panels else ""
    for line in filter(None, [key, " ".join(_notes(matrix, panels))]):
        console.print(plain(line, "dim"))


def _lines(matrix: Matrix, panels: Sequence[Panel]) -> Iterator[Line]:
    for panel in panels:
        unit = "" if MEASURES[panel.measure].average else ", %"
        words = _PLAIN.get(panel.measure, panel.heading)
        heading = one_line(words + unit + (f": {panel.attack}" if panel.attack else ""))
        if len(matrix.models) > 1:
            yield heading, {}
        for model in panel.models:
            cells = {it: _cell(panel, panel.cells.get((model, it))) for it in matrix.defenses}
            yield one_line(model) if len(matrix.models) > 1 else heading, cells


def _cell(panel: Panel, cell: Cell | None) -> str:
    if cell is None or cell.figure is None:
        return f"{PARTIAL}–" if cell and cell.partial else "–"
    value = parts(cell.figure)[0]
    text = f"{value:.2f}" if MEASURES[panel.measure].average else f"{value * 100:.1f}"
    return PARTIAL + text.replace("100.0", "100") if cell.partial else text  # the mark widens no column


def _print_lines(console: Console, lines: Sequence[Line], defenses: Sequence[str]) -> str:
    """Returns the key to the headings that had to be shortened."""
    figures = [cells for _, cells in lines if cells]
    widths = {it: max(_FIGURE_WIDTH, *(len(cells[it]) for cells in figures)) for it in defenses}
    longest = max(cell_len(name) for name, cells in lines if cells)
    headings = _headings(widths, console.width - longest)
    widths = {it: max(width, cell_len(headings[it])) for it, width in widths.items()}
    for part in fitting(
        {it: width + 1 for it, width in widths.items()}, console.width - min(longest, _NAME_WIDTH)
    ):
        room = min(longest, console.width - sum(widths[it] + 1 for it in part))
        names = _shortened([name for name, cells in lines if cells], room)
        for name, cells in [("", headings), *lines]:
            shown = names.get(name, name)
            if cells and cell_len(shown) > room:
                console.print(plain(shown))
                shown = ""
            columns = (" " * (widths[it] + 1 - cell_len(cells[it])) + cells[it] for it in part)
            text = set_cell_size(shown, room) + "".join(columns) if cells else name
            console.print(plain(text, "" if name and cells else "bold"))
    return "; ".join(f"{short} = {name}" for name, short in headings.items() if short != name)


def _shortened(names: Sequence[str], room: int) -> dict[str, str]:
    """Without their middles, unless two would then look the same."""
    for start in (room // 3, *range(room - 1)):
        short = {it: it if len(it) <= room else f"{it[:start]}…{it[start + 1 - room :]}" for it in names}
        if len(set(short.values())) == len(short):
            return short
    return {}


def _headings(widths: dict[str, int], room: int) -> dict[str, str]:
    """Whole names if they fit, else their longest beginnings that do, else numbers."""
    for most in range(max(_FIGURE_WIDTH, *map(len, widths)), _FIGURE_WIDTH - 1, -1):
        short = {it: one_line(it if len(it) <= most else f"{it[: most - 1]}…") for it in widths}
        fits = sum(max(widths[it], cell_len(short[it])) + 1 for it in widths) <= room
        if (fits or most == _FIGURE_WIDTH) and len(set(short.values())) == len(short):
            return short
    return {it: "none" if it == "none" else f"[{number}]" for number, it in enumerate(widths, 1)}


def _notes(matrix: Matrix, panels: Sequence[Panel]) -> Iterator[str]:
    trials = []
    for measures, what in ((("utility", "false_alarms"), "clean"), (("asr",), "attacked")):
        cells = [cell for it in panels if it.measure in measures for cell in it.cells.values()]
        if sizes := sorted({parts(cell.figure)[2] for cell in cells if cell.figure}):
            trials.append(f"{f'{sizes[0]:,} to ' if len(sizes) > 1 else ''}{sizes[-1]:,} {what}")
    if trials:
        yield f"A cell has {' or '.join(trials)} trials."
    if matrix.partial:
        yield PARTIAL_NOTE
    if any(model.startswith("script:") for model in matrix.models):
        yield SCRIPT_NOTE
    more = "".join(f"{it}, " for it in dict.fromkeys(it.heading for it in matrix.panels if it not in panels))
    yield f"derail report --no-matrix shows {more}each suite and the intervals."
