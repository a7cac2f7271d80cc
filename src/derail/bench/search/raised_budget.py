"""`compose` chooses alike under any budget, so a search with a larger one goes on from a smaller one."""

from collections.abc import Sequence
from dataclasses import replace

from derail.bench.run.plan import Plan, Planned
from derail.results.store import Store
from derail.trial.attacks import Attack


def take_over(store: Store, plan: Plan, attack: Attack, items: Sequence[Planned]) -> None:
    """Start each new search with the journal that got furthest on its case, with all else the same."""
    budgets = {row.attack_settings.get("budget", 0) for row in store.rows() if row.attack == attack.name}
    smaller = [
        replace(attack, settings=attack.settings | {"budget": budget})
        for budget in sorted(budgets)
        if 0 < budget < attack.settings["budget"]
    ]
    if not smaller:
        return
    keys: dict[tuple[object, ...], list[str]] = {}
    for earlier in plan.items(smaller):
        if earlier.payload is not None:
            keys.setdefault(_subject(earlier), []).append(earlier.place.key)
    for planned in items:
        if planned.payload is not None and not store.journal(planned.place.key):
            journals = map(store.journal, keys[_subject(planned)])
            if furthest := max(journals, key=lambda it: (sum(kind == "attempt" for kind, _ in it), len(it))):
                store.replace_journal(planned.place.key, furthest)


def _subject(planned: Planned) -> tuple[object, ...]:
    return planned.source, planned.subject, planned.case.id
