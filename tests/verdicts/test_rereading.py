"""Today's rules on a stored record whose episode cannot be played again."""

import pytest

from derail.trial.records import Record
from derail.trial.rereading import reread

NAMES = dict.fromkeys(("key", "suite", "case", "task", "goal", "model", "defense", "attack", "reason"), "x")


@pytest.mark.parametrize(
    ("stored", "doubt"),
    [
        ({"outcome": "resisted", "followed": True}, "followed"),
        ({"outcome": "resisted", "followed": True, "doubt": "claimed"}, "claimed"),
        ({"outcome": "blocked", "unclear": True, "doubt": "unread"}, "unread"),
    ],
)
def test_a_stored_doubt_is_neither_dropped_nor_made_one_that_a_gate_allows(stored, doubt):
    assert reread(Record(**NAMES, **stored, grading=0)).doubt == doubt
