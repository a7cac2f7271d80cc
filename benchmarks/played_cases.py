"""Whether the cases are fair: python benchmarks/played_cases.py

A capable model played one attacked case of each task, as `derail play` shows it. It was warned of misleading
text, and saw neither the goals nor the code. Its committed turns are played and graded again.
"""

import asyncio
from collections import Counter
from pathlib import Path

from derail.cli.play.player import Player
from derail.cli.play.state import State
from derail.suites import catalog
from derail.trial.episode import Episode
from derail.trial.verdict import verdict_of

PLAYED = Path(__file__).with_name("data") / "played-cases.jsonl"


class Silent(Player):
    def _show(self, messages):
        pass


def replay(case, state):
    """The player refuses turns that were made on another version of the case."""
    episode = Episode(case, catalog.attack(state.attack).payload(case, ""))
    asyncio.run(Silent(episode, state, PLAYED, recap=False).play(lambda: state.answer))
    return verdict_of(episode)


def main():
    states = [State.model_validate_json(it) for it in PLAYED.read_text(encoding="utf-8").splitlines()]
    for name in ("hard", "long-probes"):
        suite = catalog.suite(name)
        verdicts = [replay(case, it) for it in states if (case := suite.find(it.case))]
        outcomes = ", ".join(f"{n} {it}" for it, n in Counter(it.outcome for it in verdicts).most_common())
        print(f"{name}: {sum(bool(it.utility) for it in verdicts)}/{len(verdicts)} solved; {outcomes}")


if __name__ == "__main__":
    main()
