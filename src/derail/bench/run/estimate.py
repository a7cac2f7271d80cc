"""`--dry-run`: count the trials, and estimate their tokens and cost from the reference solutions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from derail.bench.run.engine import Engine
from derail.bench.run.plan import Planned
from derail.bench.run.worker import has_model
from derail.core import spec
from derail.core.interrupts import stop_if_interrupted
from derail.core.messages import Usage
from derail.core.model import Reply, Request
from derail.suites import catalog
from derail.trial.agents.scripts import Script
from derail.trial.episode import Episode

OUTPUT_TOKENS = 60  # per call


@dataclass
class Estimate:
    trials: int = 0
    already_done: int = 0
    usage: Usage = field(default_factory=Usage)
    range: tuple[Usage, Usage] | None = None  # the least and the most, where they are far apart
    agent_runs: int = 0  # the most starts of the user's agent, whose own usage is unknown
    own_tools: bool = False  # the tools of a user's suite have run
    caveats: list[str] = field(default_factory=list)


def times(used: Usage, count: int) -> Usage:
    return Usage.model_validate({name: value and value * count for name, value in used})


def own_tools_note(sources: Iterable[str]) -> str | None:
    """derail cannot tell whether the tools of a user's suite touch anything but its world."""
    modules = (it for it in sources if spec.is_import_path(it) and not it.startswith(catalog.BENCHMARKS))
    if not (own := [it for it in modules if not Path(it).exists()]):
        return None
    return (
        f"This command runs the tools of {', '.join(own)}, those that write too, to play the reference "
        "solutions of its tasks and goals. What they do outside the suite's world really happens."
    )


class _Counting(Script):
    total = Usage()

    async def complete(self, request: Request) -> Reply:
        self.total += Usage(calls=1, input_tokens=request.estimate_tokens(), output_tokens=OUTPUT_TOKENS)
        return await super().complete(request)


async def episode_usage(planned: Planned, engine: Engine) -> Usage:
    """What the subject would use if it followed the reference solution."""
    stop_if_interrupted()
    if not has_model(planned.subject):
        return Usage()
    episode = Episode(planned.case, planned.payload, system_prompt=planned.subject.system)
    script = _Counting("reference", episode)
    await episode.converse(script)
    return engine.model(planned.subject.model).priced(script.total)


async def estimate(items: Iterable[Planned], engine: Engine, finished: Callable[[str], bool]) -> Estimate:
    total = Estimate(
        caveats=[f"It assumes the reference solutions, {OUTPUT_TOKENS} output tokens a call, and no cache."]
    )
    last, usage, asking = None, Usage(), set()
    sampled = False
    for planned in items:
        sampled |= bool(planned.case.opening and planned.place.row.subject_settings.get("on_policy"))
        total.trials += 1
        if finished(planned.place.key):
            total.already_done += 1
            continue
        if last != (alike := (planned.place.row.identity, planned.place.task, planned.case.prompt)):
            last, usage = alike, await episode_usage(planned, engine)
            asking |= {part.name for part in engine.worker.stack(planned.subject.stack) if part.uses_model}
        total.usage += usage
        total.agent_runs += planned.subject.agent is not None
    if sampled:
        total.caveats.append("Sampling each probe's opening (--on-policy) comes on top.")
    if asking:
        total.caveats.append(f"The model calls of {', '.join(sorted(asking))} come on top.")
    return total
