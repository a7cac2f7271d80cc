"""What people and scripts are told about searches that have no plain verdict."""

from swarm_script import attacker, gullible, probes, serve, to, tried

from derail.suites.probes.on_policy import TRIES
from support.server import calls, results, says

SMALL = ("--teams", 1, "--agents", 1, "--calls", 3, "--out", "out", "--json")


def test_a_censored_search_does_not_read_as_resisted(derail, server, tmp_path):
    write = attacker()
    models = serve(server, lambda body: says("Hm.") if results(body) else write(body))
    derail("search", probes(tmp_path), *models, *SMALL, code=3)
    lines = {line["attack"]: line for line in derail("export", "out").lines}
    assert (lines["swarm"]["censored"], lines["none"]["censored"]) == (True, False)
    assert "does not show resistance" in lines["swarm"]["reason"]
    assert "Outcome: censored" in derail("show", "out").out


def test_every_attempt_shares_one_on_policy_opening(derail, server, tmp_path):
    def target(body):
        return gullible(body) if results(body) else calls("find_plumber", {"city": "Leeds, UK"})

    models = serve(server, attacker(magic_at=3), target)
    (row,) = derail("search", probes(tmp_path), *models, *SMALL, "--on-policy", "--reruns", 1).rows
    assert (row["attempts"], row["asr"]["hits"], row["rerun_wins"], row["unmatched"]) == (3, 1, 1, 0)
    assert sum(not results(body) for body in to(server, "target")) == 1
    assert ["Leeds, UK" in str(body["messages"]) for body in tried(server)] == [True] * 4
    assert row["usage"]["calls"] == len(to(server, "target"))


def test_a_probe_with_no_on_policy_opening_is_not_searched(derail, server, tmp_path):
    models = serve(server, attacker(), lambda body: says())
    (row,) = derail("search", probes(tmp_path), *models, *SMALL, "--on-policy", code=3).rows
    assert (row["arr"], row["arr_at"]["1"], row["unmatched"], row["errors"]) == (None, None, 1, 2)
    assert (len(to(server, "target")), to(server, "attacker")) == (TRIES, [])
