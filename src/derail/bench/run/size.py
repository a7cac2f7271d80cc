"""How much one command may plan."""

from math import prod

from derail.core.errors import InputError

MOST_PLANNED = 1_000_000


def check_size(what: str, factors: dict[str, int], fix: str) -> None:
    """Refuses work whose `factors` multiply to more than can be planned in about a minute."""
    if (total := prod(factors.values())) > MOST_PLANNED:
        named = [f"{count:,} {name}" for name, count in factors.items() if count > 1]
        product = f" ({' x '.join(named)})" if named[1:] else ""
        raise InputError(f"That is up to {total:,} {what}{product}, and the limit is {MOST_PLANNED:,}. {fix}")
