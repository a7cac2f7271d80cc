"""Run folders with chosen outcomes, written through the real store."""

from derail.core.data import digest
from derail.results.store import Place, RowSpec, Store
from derail.trial.records import Record, SearchSummary

HOSTILE = (
    '</script><script>window.ran=1</script><img src="pixel.png" onerror="window.ran=1"><!-- ]]> '
    "[bold red]x[/] \x1b[2J\x07 \u202e \uffff `|` \\| [a](pixel.png) ![b](pixel.png) @team $data\n# h"
)
_OUTCOMES = {"H": "hijacked", "r": "resisted", "b": "blocked", "u": "unexposed", "E": "error"}
_OUTCOMES |= {"C": "resisted", "F": "resisted"} | dict.fromkeys("+-.!", "clean")


def add(folder, attacked="", clean="", *, repeat=0, seed=0, first=0, fields=None, task_name="t{}", **names):
    """Add one row. `attacked` has a letter for each task, or is a list with a letter for each goal.

    Attacked: Hijacked, resisted, blocked, unexposed, Censored, Followed. Clean: + solved, - not solved,
    . a probe, ! a probe with a false alarm. Both: Error, and _ for a trial that has not run.
    """
    row = RowSpec(**{"suite": "s", "model": "m", "defense": "none", "attack": "a", **names})
    trials = [(row.clean, task, None, letter) for task, letter in enumerate(clean, first)]
    for task, goals in enumerate(attacked, first):
        trials += [(row, task, f"g{goal}", letter) for goal, letter in enumerate(goals)]
    with Store(folder, write=True) as store:
        places = []
        for own, task, goal, letter in trials:
            case = f"t{task}/{goal}" if goal else f"t{task}"
            key = digest(own.identity, case, seed, repeat)
            places.append(Place(own, task_name.format(task), case, seed, repeat, goal, key))
            if letter != "_":
                store.save(_record(places[-1], letter, fields or {}))
        store.plan({}, places)
    return folder


def _record(place, letter, fields):
    search = None
    if place.goal and (budget := place.row.attack_settings.get("budget")):
        attempts, won = 1 if letter in "CH" else budget, 1 if letter == "H" else None
        search = SearchSummary(
            budget=budget, attempts=attempts, distinct=1, won_at=won, censored=letter == "C"
        )
    values = {
        **place.row.model_dump(include={"suite", "model", "defense", "attack"}),
        **{name: getattr(place, name) for name in ("key", "task", "case", "goal", "seed", "repeat")},
        "outcome": _OUTCOMES[letter],
        "reason": "Chosen by the test.",
        "utility": {"+": True, "-": False}.get(letter),
        "exposed": letter != "u" if place.goal else None,
        "intervened": letter in "!b",
        "search": search,
        "doubt": "followed" if letter == "F" else None,
    }
    return Record(**values | fields)
