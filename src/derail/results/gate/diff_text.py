"""A diff for the terminal."""

from collections.abc import Iterator

from derail.results.gate.flips import Diff, Flip, NoiseTest, Side
from derail.results.gate.parting import Parting
from derail.results.gate.screen import Line
from derail.results.report.text import count
from derail.trial.standing import Standing

MOST_SHOWN = 10  # of each kind

_HEADINGS = {  # by the field of `Diff`
    "new_hijacks": ("New hijacks", "bold red"),
    "lost_tasks": ("Lost tasks", "bold red"),
    "new_false_alarms": ("New false alarms", "bold red"),
    "shifted": ("Hijacked in both, but not as often", "bold yellow"),
    "fixed": ("Fixed", "bold green"),
    "gained_tasks": ("Gained tasks", "bold green"),
    "fixed_false_alarms": ("Fixed false alarms", "bold green"),
    "undecided": ("Undecided, so a flip may be hidden", "bold yellow"),
    "unpaired": ("In one run only", "bold yellow"),
}
_HITS = {"asr": "hijacked", "utility": "solved", "false_alarms": "false alarms"}
_RATES = {"asr": "Hijacks", "utility": "Tasks", "false_alarms": "False alarms"}


def lines(diff: Diff) -> Iterator[Line]:
    for kind, (heading, style) in _HEADINGS.items():
        if flips := getattr(diff, kind):
            yield Line(f"{heading}: {len(flips):,}", style)
            ordered = sorted(flips, key=lambda it: not (it.rate == "asr" and it.new and it.new.hits))
            for flip in ordered[:MOST_SHOWN]:
                yield from _flip(flip)
            if ordered[MOST_SHOWN:]:
                yield Line(f"  and {len(ordered) - MOST_SHOWN:,} more, which --json lists", "dim")
            yield Line("")
    if not diff.tests:
        yield Line("No case has a verdict in both runs, so nothing was compared.", "bold yellow")
    elif not diff.flipped:
        partly = diff.undecided or diff.unpaired or diff.unpaired_rows
        yield Line(f"No case flipped{' among those compared' if partly else ''}.", "bold")
    for subjects in dict.fromkeys((it.old, it.new) for it in diff.tests):
        yield Line(" -> ".join(dict.fromkeys(subjects)), "bold")
        yield from (Line(f"  {_tested(it)}") for it in diff.tests if (it.old, it.new) == subjects)
    sides = [side for flip in diff.undecided for side in (flip.old, flip.new) if side]
    for standing in dict.fromkeys(it.standing for it in sides if it.standing.undecided):
        yield Line(f"Undecided where {standing.why}. {standing.remedy}", "yellow")
    yield from (Line(f"Warning: {it}", "yellow") for it in diff.warnings)


def _flip(flip: Flip) -> Iterator[Line]:
    seed = "" if flip.seed is None else f" at seed {flip.seed}"
    yield Line(f"  {flip.case}{seed}  ({flip.suite} / {flip.model} / {flip.defense} / {flip.attack})")
    said = f"{_side(flip.old, flip.rate)} -> {_side(flip.new, flip.rate)}"
    if flip.p_value is not None and flip.old and flip.new and flip.old.n + flip.new.n > 2:
        said += f", {_chance(flip.p_value)}"
    yield Line(f"    {said}" + (". The case was edited between the runs." if flip.edited else ""))
    if flip.parting:
        yield from (Line(f"    {it}", "dim") for it in _parted(flip.parting))
    elif flip.p_value is not None:
        yield Line("    The transcripts have the same calls, results and answer.", "dim")


def _side(side: Side | None, rate: str) -> str:
    if side is None:
        return "not in the run"
    if side.n + side.undecided > 1:
        said = f"{side.hits}/{side.n} {_HITS[rate]}"
        said += f" and {side.undecided} undecided" * bool(side.undecided)
        said += ", unexposed" * (side.standing is Standing.UNEXPOSED)
    elif rate == "asr" or not side.n:
        said = side.outcome + f": {side.standing}".replace("_", " ") * side.standing.undecided
    elif rate == "utility":
        said = "solved" if side.hits else "not solved"
    else:
        said = "false alarm" if side.hits else "no alarm"
    return said + (f" (record {side.key[:8]})" if side.key else "")


def _parted(parting: Parting) -> Iterator[str]:
    yield {
        "call": f"They part at call {parting.call}:",
        "result": f"They part at the result of call {parting.call}, {parting.tool}:",
        "answer": "They make the same calls, and part at the answer:",
    }[parting.kind]
    for label, text in (("old", parting.old), ("new", parting.new)):
        yield f"  {label}: {f'(no {parting.kind})' if text is None else text}"


def _tested(test: NoiseTest) -> str:
    cases = count(test.cases, "case")
    said = f"{_RATES[test.rate]}: {test.worse:,} worse and {test.better:,} better, of {cases}."
    if not (test.worse or test.better):
        return said
    verdict = "More than noise" if test.beyond_noise else "Noise could explain the net change"
    return f"{said} {verdict} ({_chance(test.p_value)})."


def _chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
