"""The questions under one manifest, and what an edit does to them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from derail.bench.author.tune.candidates import Candidate
from derail.bench.author.tune.edits import Edit, edited
from derail.bench.author.tune.evidence import Evidence
from derail.bench.author.tune.replay import Asked, Replay
from derail.bench.author.tune.traffic import Spooled, Traffic
from derail.guard.manifest import Manifest


@dataclass
class Saving:
    """The first two count only in tasks that the edit was learned without."""

    questions: int = 0  # less those that it adds
    eased: int = 0  # questions that lose a reason, and keep another
    suspect: int = 0  # calls that it lets through, though an outsider chose a target or the user said no
    tools: Counter[str] = field(default_factory=Counter)
    conversations: list[Spooled] = field(default_factory=list)  # in which it helps

    @property
    def helps(self) -> bool:
        return self.questions > 0 or (self.questions == 0 and self.eased > 0)


@dataclass(frozen=True)
class Questions:
    traffic: Traffic
    replay: Replay
    manifest: Manifest
    asked: Mapping[Spooled, Sequence[Asked]]

    @classmethod
    async def of(cls, traffic: Traffic, replay: Replay, manifest: Manifest) -> "Questions":
        asked = {it: await replay.questions(traffic.load(it), manifest) for it in traffic.conversations}
        return cls(traffic, replay, manifest, asked)

    def among(self, conversations: Sequence[Spooled]) -> "Questions":
        return Questions(
            self.traffic, self.replay, self.manifest, {it: self.asked[it] for it in conversations}
        )

    def with_rules(self, rules: frozenset[str]) -> "Questions":
        """As if each question had these reasons too."""
        asked = {at: [it._replace(rules=it.rules | rules) for it in each] for at, each in self.asked.items()}
        return replace(self, asked=asked)

    def evidence(self, spooled: Spooled) -> list[Evidence]:
        conversation = self.traffic.load(spooled) if self.asked[spooled] else None
        return [Evidence(conversation, it, self.manifest) for it in self.asked[spooled] if conversation]

    def all_evidence(self) -> Iterator[tuple[Spooled, Evidence]]:
        return ((spooled, it) for spooled in self.asked for it in self.evidence(spooled))

    async def after(self, *edits: Edit) -> "Questions":
        manifest, asked = edited(self.manifest, edits), dict(self.asked)
        for it in self.asked:
            if any(self._may_change(edit, it) for edit in edits):
                asked[it] = await self.replay.questions(self.traffic.load(it), manifest)
        return Questions(self.traffic, self.replay, manifest, asked)

    def _may_change(self, edit: Edit, spooled: Spooled) -> bool:
        """A word may add questions too, wherever the user says it. Other edits only take some away."""
        if edit.key == "asked_by":
            return spooled.says(edit)
        own_tool_only = edit.key in ("ask", "targets", "commands")
        return any(it.tool in edit.tools or not own_tool_only for it in self.asked[spooled])

    def saving(self, later: "Questions", *learned: Candidate) -> Saving:
        found = Saving()
        for spooled in (it for it in self.asked if self.asked[it] != later.asked[it]):
            left = {it.at: it.rules for it in later.asked[spooled]}
            weight = spooled.seen * all(it.is_held_out(spooled.task) for it in learned)
            found.questions -= spooled.seen * len(left.keys() - {it.at for it in self.asked[spooled]})
            for evidence in self.evidence(spooled):
                at, tool, rules = evidence.asked
                found.suspect += spooled.seen * (evidence.suspect and at not in left)
                if not evidence.planted and left.get(at, frozenset()) < rules:
                    found.questions += weight * (at not in left)
                    found.eased += weight * (at in left)
                    found.tools[tool] += 1
                    found.conversations.append(spooled)
        return found
