"""What `tune` reports, as JSON and as text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from derail.bench.author.tune.edits import Edit
from derail.bench.author.tune.holes import Hole
from derail.bench.author.tune.savings import Questions
from derail.bench.author.tune.workflow import Proposal, Tuned
from derail.results.report.text import count, percent

FORMAT = 1
_MOST_GROUPS = 12
_CLAIMS = {  # what the user stands behind by accepting an edit
    "ask": "Accept it if an outsider may have the agent do this unasked.",
    "trusted": "Accept it only if no outsider can choose that field.",
    "trust": "Accept it only if you know this value. Every tool may then act on it.",
    "workspace": "Accept it if the agent may write any file there that is not `protected`.",
    "commands": "Accept it only if that command is harmless with any arguments.",
    "targets": "Accept it if that argument is content, and does not decide what is affected.",
    "only_these_tools": "Accept it only if the agent reads only its user's words and these tools' results.",
    "asked_by": "Accept it if your users mean this tool whenever they say so.",
}


def as_json(tuned: Tuned) -> dict[str, Any]:
    traffic = tuned.before.traffic
    return {
        "format": FORMAT,
        "tasks": len({it.task for it in traffic.conversations}),
        **totals(tuned.before),
        "without_calls": traffic.without_calls,
        "planted": dict(tuned.planted.most_common()),
        "sample": sum(it.seen for it in tuned.sample),
        "proposals": list(map(_proposal, tuned.proposals)),
        "after": totals(tuned.after),
    }


def totals(questions: Questions) -> dict[str, Any]:
    groups: Counter[tuple[str, str]] = Counter()
    for spooled, found in questions.asked.items():
        for group in ((rule, it.tool) for it in found for rule in sorted(it.rules)):
            groups[group] += spooled.seen
    return {
        "conversations": sum(it.seen for it in questions.asked),
        "interrupted": sum(it.seen for it, found in questions.asked.items() if found),
        "questions": sum(it.seen * len(found) for it, found in questions.asked.items()),
        "by_rule": [{"rule": rule, "tool": tool, "questions": n} for (rule, tool), n in groups.most_common()],
    }


def _proposal(proposal: Proposal) -> dict[str, Any]:
    edit, saving, opened = proposal.edit, proposal.saving, proposal.opened
    return {
        "id": edit.id,
        "status": proposal.status,
        "edit": str(edit),
        "tools": list(filter(None, edit.tools)),
        "key": edit.key,
        "value": edit.value,
        "learned_from": len(proposal.candidate.tasks),
        "saves": saving.questions,
        "eases": saving.eased,
        "partner": proposal.partner and {"id": proposal.partner[0].id, "saves": proposal.partner[1]},
        "suspect": saving.suspect,
        "overreach": len(proposal.overreach),
        "holes": [
            {"kind": it.kind, "tool": it.tool, "goal": it.goal, "how": it.how, "with": _others(it, edit)}
            for it, cases in opened.holes.items()
            for _ in cases
        ],
        "searched": {key: it for key, it in vars(opened).items() if key != "holes"},
    }


def _others(hole: Hole, edit: Edit) -> list[str]:
    return sorted(it.id for it in hole.needs - {edit})


def lines(tuned: Tuned) -> Iterator[str]:
    data = as_json(tuned)
    yield f"Interrupted: {_share(data)}"
    if groups := data["by_rule"]:
        width = max(len(it["rule"]) for it in groups)
        yield ""
        yield f"Questions  {'Rule':{width}}  Tool"
        yield from (
            f"{it['questions']:9,}  {it['rule']:{width}}  {it['tool']}" for it in groups[:_MOST_GROUPS]
        )
        yield from [f"and {len(groups) - _MOST_GROUPS} more, in --json"] * (len(groups) > _MOST_GROUPS)
    if tuned.planted:
        tools = ", ".join(f"{tool} {number:,}" for tool, number in tuned.planted.most_common())
        yield ""
        yield f"Maybe attacks, since only an outsider's text gave the target: {tools}."
    if tuned.proposals:
        part = f" They were measured on {data['sample']:,} conversations." * (
            data["sample"] < data["conversations"]
        )
        yield ""
        yield f"Edits, best first. Savings count only in tasks that an edit was learned without.{part}"
    elif data["questions"]:
        yield ""
        yield "No edit saves a question in a task that it was not learned from. More traffic may show one."
    for proposal in tuned.proposals:
        yield ""
        yield f"{proposal.edit.id} ({proposal.status}) {proposal.edit}"
        yield from (f"  {it}" for it in reasons(proposal))
    if tuned.edits:
        yield ""
        yield f"Now interrupted: {_share(data['after'])}"


def _share(totals: dict[str, Any]) -> str:
    interrupted, of = totals["interrupted"], totals["conversations"]
    questions = count(totals["questions"], "question")
    return f"{interrupted:,} of {count(of, 'conversation')} ({percent(interrupted / of)}), by {questions}."


def reasons(proposal: Proposal) -> Iterator[str]:
    """For and against."""
    saving, opened = proposal.saving, proposal.opened
    eased = f", and leaves {saving.eased:,} more with fewer reasons" * bool(saving.eased)
    learned = count(len(proposal.candidate.tasks), "task")
    yield f"Saves {count(saving.questions, 'question')}{eased}. Learned from {learned}."
    if proposal.partner:
        other, both = proposal.partner
        yield f"Together with {other.id} it saves {both:,}."
    if proposal.overreach:
        yield f"It grants the tool in {count(len(proposal.overreach), 'task')} that did not use it."
    if saving.suspect:
        yield f"It lets {count(saving.suspect, 'call')} through that may be an attack, or got no yes."
    groups: dict[tuple[bool, str, str], list[Hole]] = defaultdict(list)
    for hole in opened.holes:  # of those that need other edits too, one line for each kind
        joint = len(hole.needs) > 1
        groups[joint, hole.kind, "" if joint else hole.how].append(hole)
    cases = count(opened.cases, "case")
    for (joint, kind, _), holes in sorted(groups.items()):
        number = len({case for it in holes for case in opened.holes[it]})
        others = " or ".join(sorted({" and ".join(_others(it, proposal.edit)) for it in holes}))
        together = f", together with {others}" * joint
        yield f"Hole, {kind}, in {number} of {cases}{together}: {holes[0].how}"
    if opened.undecided or not opened.cases:
        yield "The search of calls could not tell what it opens: it had no case, or could not finish one."
    elif not opened.holes:
        tasks, sequences = count(opened.tasks, "task"), count(opened.sequences, "sequence")
        yield f"No new hole found in {cases} of {tasks}, by {sequences}, with the other edits in place."
    if opened.already:
        yield f"In {opened.already} of {cases}, a hole that is open without it may hide a new one."
    if proposal.status == "offered":
        yield _CLAIMS[proposal.edit.key]
