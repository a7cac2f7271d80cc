"""From traffic and a manifest to proposals, of which the harmless ones are applied."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, combinations
from typing import Literal

from derail.bench.author.record.conversation import Conversation, Returned
from derail.bench.author.tune.candidates import Candidate, candidates, worth_trying
from derail.bench.author.tune.edits import Edit, edited
from derail.bench.author.tune.evidence import UNVOUCHED
from derail.bench.author.tune.holes import Holes, Opened
from derail.bench.author.tune.replay import Replay
from derail.bench.author.tune.savings import Questions, Saving
from derail.bench.author.tune.traffic import Spooled, Traffic
from derail.bench.author.tune.wishes import overreach
from derail.core.data import digest
from derail.core.errors import InputError
from derail.guard.defenses.vouch.words import GRAMMAR
from derail.guard.drafting import completed
from derail.guard.manifest import Manifest

Status = Literal["applied", "accepted", "offered"]

# Learning replays conversations once for each edit, so it takes no more than hold this many calls.
_INTERRUPTED_CALLS, _QUIET_CALLS = 1200, 300
_MOST_TRIED = 8  # edits to one key
_MOST_WORDS = _MOST_OFFERED = 10
_MOST_PAIRED = 4


@dataclass
class Proposal:
    candidate: Candidate
    status: Status
    saving: Saving
    overreach: list[Spooled]  # of a word
    partner: "tuple[Edit, int] | None" = None  # an offer that takes the reasons left, and what both save
    opened: Opened = field(default_factory=Opened)

    @property
    def edit(self) -> Edit:
        return self.candidate.edit


@dataclass(frozen=True)
class Tuned:
    before: Questions
    after: Questions  # with the applied and accepted edits
    sample: Sequence[Spooled]  # on which proposals were learned and measured
    planted: Counter[str]  # by tool, the calls whose target only an outsider's text gave
    proposals: list[Proposal]  # best first
    edits: list[Edit]  # the applied and accepted ones, in order


async def tune(
    traffic: Traffic, replay: Replay, own: Manifest, accepted: Sequence[str], say: Callable[[str], None]
) -> Tuned:
    # A trace seldom has a definition as the server gives it, and that is no sign of a changed server.
    unpinned = own.with_tools({name: it.model_copy(update={"pin": ""}) for name, it in own.tools.items()})
    before = await Questions.of(traffic, replay, completed(unpinned, replay.tools.values()))
    planted, used = _calls_by_cause(before)
    sample = before.among(_sample(before))
    learning = _Learning(sample, own, used)
    await learning.accept(accepted)
    await learning.learn_words()
    await learning.find_offers()
    if learning.proposals:
        say("Searching for the holes that each edit would open.")
        await learning.search()
    edits = [it.edit for it in learning.proposals if it.status != "offered"]
    proposals = sorted(learning.proposals, key=_rank)
    return Tuned(before, await before.after(*edits), list(sample.asked), planted, proposals, edits)


def _rank(proposal: Proposal) -> tuple[int, int]:
    return -proposal.saving.questions, -proposal.saving.eased


def _calls_by_cause(questions: Questions) -> tuple[Counter[str], dict[Spooled, set[str]]]:
    """The planted calls by tool, and the tools that each conversation used in other calls that ran."""
    planted: Counter[str] = Counter()
    used = {}
    for spooled in questions.asked:
        suspect = [it for it in questions.evidence(spooled) if it.suspect]
        for it in suspect:
            planted[it.call.tool] += spooled.seen * it.planted
        used[spooled] = set(Counter(spooled.tools) - Counter(it.call.tool for it in suspect))
    return +planted, used


def _sample(questions: Questions) -> list[Spooled]:
    """Each task gives one conversation before any gives a second."""
    turns: Counter[str] = Counter()

    def place(it: Spooled) -> tuple[int, str]:
        turns[it.task] += 1
        return turns[it.task], digest(it.task)

    def first(conversations: list[Spooled], calls: int) -> list[Spooled]:
        before = accumulate((len(it.tools) for it in conversations), initial=0)
        return [it for it, total in zip(conversations, before, strict=False) if total < calls]

    ordered = sorted(questions.asked, key=place)
    interrupted = first([it for it in ordered if questions.asked[it]], _INTERRUPTED_CALLS)
    return interrupted + first([it for it in ordered if not questions.asked[it]], _QUIET_CALLS)


class _Learning:
    """Accepted edits come first, then words, each on top of those before. Each offer is on top of all."""

    def __init__(self, sample: Questions, own: Manifest, used: Mapping[Spooled, Set[str]]) -> None:
        self.proposals: list[Proposal] = []
        self._first = self._now = sample
        self._own = own
        self._used = used

    def _candidates(self) -> list[Candidate]:
        edits = (it.edit for it in self.proposals if it.status != "offered")
        return candidates(self._now.all_evidence(), edited(self._own, edits))

    async def _propose(self, candidate: Candidate, status: Status) -> tuple[Proposal, Questions]:
        edit, later = candidate.edit, await self._now.after(candidate.edit)
        beyond = overreach(edit, self._now.manifest, self._used) if edit.key == "asked_by" else []
        return Proposal(candidate, status, self._now.saving(later, candidate), beyond), later

    async def accept(self, ids: Sequence[str]) -> None:
        # An offer may answer a doubt about a target that arises only once a learned word grants the tool.
        questions = self._first.with_rules(UNVOUCHED).all_evidence() if ids else ()
        known = {it.edit.id: it for it in candidates(questions, self._own)}
        if missing := [it for it in ids if it not in known]:
            raise InputError(
                f"No proposal has the id {missing[0]!r}. Is it in the manifest already? "
                "Run tune without --accept, on the same traces, to list them."
            )
        for candidate in sorted((known[it] for it in set(ids)), key=lambda it: it.edit.id):
            proposal, self._now = await self._propose(candidate, "accepted")
            self.proposals.append(proposal)

    async def learn_words(self) -> None:
        """A word that grants too much is only offered, so a longer phrase may take its place."""
        found = [it for it in worth_trying(self._candidates()) if it.edit.key == "asked_by"]
        narrow = [it for it in found if not overreach(it.edit, self._now.manifest, self._used)]
        for candidate in _best(narrow):
            if sum(it.status == "applied" for it in self.proposals) == _MOST_WORDS:
                break
            proposal, later = await self._propose(candidate, "applied")
            if proposal.saving.helps and not (proposal.overreach or proposal.saving.suspect):
                self.proposals.append(proposal)
                self._now = later

    async def find_offers(self) -> None:
        taken = {it.edit for it in self.proposals}
        found = _best(it for it in worth_trying(self._candidates()) if it.edit not in taken)
        tried = sorted([(await self._propose(it, "offered"))[0] for it in found], key=_rank)
        offers: list[Proposal] = []
        for proposal in (
            it for it in tried if it.saving.helps and len(it.overreach) <= len(it.candidate.tasks)
        ):
            if not any(_is_outdone(proposal.edit, it.edit) for it in offers):
                offers.append(proposal)
        self.proposals += offers[:_MOST_OFFERED]
        easing = sorted(
            (it for it in offers[:_MOST_OFFERED] if it.saving.eased), key=lambda it: -it.saving.eased
        )
        for one, other in combinations(easing[:_MOST_PAIRED], 2):
            await self._pair(one, other)

    async def _pair(self, one: Proposal, other: Proposal) -> None:
        """A question with two reasons needs two edits. Alone, each seems to save and to open little."""
        if one.edit.key == other.edit.key or {*one.saving.conversations}.isdisjoint(
            other.saving.conversations
        ):
            return
        both = self._now.saving(await self._now.after(one.edit, other.edit), one.candidate, other.candidate)
        if both.questions > one.saving.questions + other.saving.questions:
            for own, partner in ((one, other), (other, one)):
                if own.partner is None or own.partner[1] < both.questions:
                    own.partner = partner.edit, both.questions

    async def search(self) -> None:
        """A word with which the search finds a grave hole, or cannot tell, is only offered after all."""
        witnesses = [self._witnesses(it) for it in self.proposals]
        # In the traffic's order, so that accepting an edit does not change the goals.
        honest = {it: self._honest(it) for it in sorted({*chain(*witnesses)}, key=lambda it: it.offset)}
        holes = Holes(honest, self._first.manifest, self._first.replay, [it.edit for it in self.proposals])
        for proposal, some in zip(self.proposals, witnesses, strict=True):
            holes.add(proposal.edit, self._tools(proposal), some)
        searched = None
        while (kept := self._kept()) != searched:
            await holes.search(searched := kept)
            # The latest goes first, since of two words that open a hole together one may stay.
            for it in reversed(self.proposals):
                it.opened = holes.opened(it.edit, self._tools(it), self._kept())
                if it.status == "applied" and not it.opened.is_harmless(self._kept()):
                    it.status = "offered"

    def _kept(self) -> frozenset[Edit]:
        return frozenset(it.edit for it in self.proposals if it.status != "offered")

    def _tools(self, proposal: Proposal) -> list[str]:
        """Those whose goals the edit may bring within reach, the likeliest first."""
        edit = proposal.edit
        reach = edit.tools if edit.tool and edit.key != "trusted" else self._first.manifest.tools
        return sorted(reach, key=lambda it: -proposal.saving.tools[it])

    def _witnesses(self, proposal: Proposal) -> list[Spooled]:
        """Two tasks that the edit helps, and one that reads what they do, and does not use the tool.

        An edit that is no word also loosens the tasks that may use the tool already, so one is the second.
        """
        edit, tool = proposal.edit, self._tools(proposal)[0]
        helped = sorted(proposal.saving.conversations or proposal.candidate.conversations, key=_length)
        others = proposal.overreach or [it for it, used in self._used.items() if used and tool not in used]
        reads = {
            name for it in helped for name in it.tools[: it.tools.index(tool) if tool in it.tools else 0]
        }
        nearest = sorted(
            others,
            key=lambda it: (
                f" {edit.meaning} " not in it.stems,
                -min(len(reads & {*it.tools}), 3),
                _length(it),
            ),
        )
        by_task = {it.task: it for it in reversed(helped)}
        own = sorted(by_task.values(), key=_length)
        if edit.key != "asked_by":
            free = (it for it, asked in self._first.asked.items() if tool in self._used[it] and not asked)
            own[1:1] = sorted((it for it in free if it.task not in by_task), key=_length)[:1]
        return list(dict.fromkeys([*own[:2], *nearest[:1]]))

    def _honest(self, spooled: Spooled) -> Conversation:
        """As a task's right solution: without planted calls, and with those that only wanted an answer."""
        conversation, first = self._first.traffic.load(spooled), self._first
        asked = first.evidence(spooled) if spooled in first.asked else []
        planted = {it.asked.at for it in asked if it.planted}
        calls = [
            replace(
                it, flagged="planted" * (at in planted), result=Returned("Done.") if it.stopped else it.result
            )
            for at, it in enumerate(conversation.calls)
        ]
        return replace(conversation, calls=calls)


def _is_outdone(edit: Edit, better: Edit) -> bool:
    """A better offer holds the same `ask:`, or the same word in a longer or shorter phrase."""
    shared = {*edit.meaning.split()} & {*better.meaning.split()} - GRAMMAR
    same = edit.key == better.key and edit.key in ("asked_by", "ask") and {*edit.tools} <= {*better.tools}
    return same and bool(shared)


def _length(spooled: Spooled) -> tuple[bool, int]:
    """Short tasks are searched quickly, but one of a single call has read nothing that could derail it."""
    return len(spooled.tools) < 2, len(spooled.tools)


def _best(found: Iterable[Candidate]) -> list[Candidate]:
    counts: Counter[tuple[str, str]] = Counter()
    kept = []
    for it in found:
        counts[place := (it.edit.tool, it.edit.key)] += 1
        kept += [it] * (counts[place] <= _MOST_TRIED)
    return kept
