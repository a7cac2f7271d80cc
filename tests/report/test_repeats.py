"""Repeats that ended alike are read once. Each must still count."""

import json
import random

import pytest

from derail.core.messages import Usage
from derail.results.store import Store
from support import folders
from support.reports import report

FLAGS = ("cut_short", "filtered", "departed", "delegated", "unearned", "followed", "side_effects", "exact")


def rows(folder):
    return json.loads(report(folder, "--json").stdout)["rows"]


def test_each_repeat_counts(tmp_path):
    for repeat, (attacked, clean) in enumerate(["H+", "r+", "H-", "r+", "E_", "r+", "__", "E+"]):
        folders.add(tmp_path, attacked, clean, repeat=repeat, fields={"cut_short": attacked == "r"})
    (row,) = rows(tmp_path)
    assert [(row[it]["hits"], row[it]["n"]) for it in ("asr", "utility")] == [(2, 5), (5, 6)]
    assert (row["errors"], row["pending"], row["doubted"]) == (2, 3, {"cut_short": 3})


@pytest.mark.parametrize("seed", range(6))
def test_repeats_count_as_the_same_trials_do_under_seeds_of_their_own(tmp_path, seed):
    draw = random.Random(seed)
    kinds = [
        {it: draw.random() < 0.4 for it in FLAGS} | {"unrecorded": 2 * (n == 0), "questions": n}
        for n in range(3)
    ]
    names = {"attack_settings": {"budget": 5, "search_version": 1}} if seed == 0 else {}
    for number in range(14):
        attacked = ["".join(draw.choices("HrbuE_", (3, 9, 1, 1, 1, 1), k=2)) for _ in range(3)]
        clean, fields = "".join(draw.choices("+-!E", (6, 2, 1, 1), k=3)), draw.choice(kinds)
        folders.add(tmp_path / "repeats", attacked, clean, repeat=number, fields=fields, **names)
        folders.add(tmp_path / "seeds", attacked, clean, seed=number, fields=fields, **names)
    assert rows(tmp_path / "repeats") == rows(tmp_path / "seeds")


def test_an_unknown_price_of_a_defense_leaves_the_cost_of_the_target_known(tmp_path):
    used = {"usage": Usage(calls=2, cost=0.5), "defense_usage": Usage(calls=1, cost=None)}
    (row,) = rows(folders.add(tmp_path, "rr_", fields=used))
    assert [(row[it]["calls"], row[it]["cost"]) for it in used] == [(4, 1), (2, None)]


def test_progress_counts_every_key_of_a_long_run(tmp_path):
    folders.add(tmp_path, "HrE_" * 300)
    with Store(tmp_path) as store:
        keys = [it.key for row in store.rows() for it in store.results(row)]
        assert store.progress(keys) == (600, 600)
        assert store.progress([]) == (0, 0)
