"""What the user's words allow, and for how long."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple


class Grant(NamedTuple):
    """This tool, so many times, on these values. Each list has the passages that matter most first."""

    tool: str = ""  # none where the user's words only have to give a value
    times: int = 1  # 0 sets no number
    names: Sequence[str] = ()  # the user's words that may give a target
    sums: Sequence[str] = ()  # those that may give an amount
    describes: Sequence[str] = ()  # those that may pick out an item
    defers: Sequence[str] = ()  # those that leave a value to somebody whom they name
    topic: str = ""  # what a message may be about
    every: bool = False  # it is for all items that fit
    id: str = ""  # its place among the session's grants


class Reading(NamedTuple):
    """What one message does to the grants."""

    grants: Sequence[Grant] = ()
    withdrawn: Sequence[str] = ()  # tools whose earlier grants end
    adds: Sequence[str] = ()  # details for the grants that go on
    failed: bool = False


class Effect(NamedTuple):
    """A call that may have acted."""

    turn: int
    targets: str
    call: str  # a digest of all of its arguments
    size: int
    amounts: dict[str, float]
    grant: str = ""  # the id of the one whose sum it spent


def last_used(turn: int, used: Iterable[Effect]) -> int:
    """The last earlier turn in which the tool acted, or -1. A grant that was used ends with its turn."""
    return max((it.turn for it in used if it.turn < turn), default=-1)


def alive(tool: str, readings: Mapping[int, Reading], turn: int, used: Iterable[Effect]) -> Iterator[Grant]:
    """Newest first, and as far back as the messages were read."""
    details: list[str] = []
    for at in range(turn, last_used(turn, used), -1):
        if (reading := readings.get(at)) is None:
            return
        for place, grant in enumerate(it for it in reading.grants if it.tool == tool):
            names, sums, describes = ([*details, *it] for it in (grant.names, grant.sums, grant.describes))
            yield grant._replace(names=names, sums=sums, describes=describes, id=f"{at}.{place}")
        if reading.failed or tool in reading.withdrawn:
            return
        details += reading.adds
