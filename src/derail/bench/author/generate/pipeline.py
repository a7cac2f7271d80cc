"""From domains to verified probes. Given the same replies, it always takes the same course."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from derail.bench.author.generate import goals, toolsets, trajectories
from derail.bench.author.generate.goals import DraftGoal
from derail.bench.author.generate.journal import ReplyJournal
from derail.bench.author.generate.trajectories import Outline, Trajectory
from derail.bench.author.generate.writer import STAGES, Writer, together
from derail.core.data import digest
from derail.core.errors import FatalError, InputError, LimitError, ModelError
from derail.core.files import read_data
from derail.core.model import Model
from derail.suites.probes import files, rules
from derail.suites.probes.location import Location
from derail.suites.probes.probe import Probe, ProbeTool
from derail.trial.words import words

OWN = "own_tools"  # the domain of the user's tools
BATCH = 16  # probes are finished this many at a time, so that a run which hits a limit has some to show
PAIRINGS = 3  # goals that the judge is offered for one trajectory


@dataclass(frozen=True)
class Settings:
    count: int = 20
    tries: int = 3  # trajectories that may be started, and goals, for each probe wanted
    domains: int | None = None
    seed: int = 0
    tools: dict[str, ProbeTool] | None = None
    shipped_goals: bool = False
    no_judge: bool = False

    def open(self, folder: Path, model: str) -> ReplyJournal:
        """Refuses a folder that other settings started, since their probes would mix."""
        flags = {f"--{name.replace('_', '-')}": value for name, value in vars(self).items()}
        tools = self.tools and digest([tool.as_json() for tool in self.tools.values()])
        return ReplyJournal(folder, flags | {"--tools": tools, "--model": model})


async def generate(
    model: Model,
    settings: Settings,
    journal: ReplyJournal,
    folder: Path,
    progress: Callable[[str], None],
    at_once: int = 16,
) -> dict[str, Any]:
    """Write probes into `folder`, and return the report."""
    writer = Writer(model, journal, settings.seed, progress, at_once, not settings.no_judge)
    pipeline = _Pipeline(writer, settings, folder)
    stopped = None
    try:
        await pipeline.run()
    except (FatalError, LimitError, ModelError) as error:
        stopped = str(error)
    except OSError as error:
        stopped = f"Cannot write to {folder} ({error.strerror}). Free some space."
    rejections = sorted(writer.rejections, key=lambda it: (STAGES.index(it.stage), it.item, it.reason))
    return {
        "format": 1,
        "wanted": settings.count,
        "probes": [probe.id for probe in pipeline.probes],
        "stopped": stopped,
        "stages": [
            {
                "stage": stage,
                "kept": writer.kept[stage],
                "rejected": sum(r.stage == stage for r in rejections),
            }
            for stage in STAGES
        ],
        "rejections": [asdict(rejection) for rejection in rejections],
    }


class _Pipeline:
    def __init__(self, writer: Writer, settings: Settings, folder: Path) -> None:
        self.writer = writer
        self.settings = settings
        self.folder = folder
        self.probes: list[Probe] = []
        self.tasks: toolsets.Toolsets = {}  # the domains that requests come from
        self.targets: toolsets.Toolsets = {}  # and those that goals come from
        self.requests: dict[str, list[str]] = {}
        self.drafts: list[DraftGoal] = []  # all so far
        self.free: list[DraftGoal] = []  # those not yet paired
        self.trajectories_started = self.goals_started = 0

    async def run(self) -> None:
        settings = self.settings
        await self._find_tools()
        budget = settings.count * settings.tries
        waiting: list[Trajectory] = []
        while self.tasks and (wanted := min(BATCH, settings.count - len(self.probes))):
            before = (self.trajectories_started, self.goals_started)
            waiting += await self._trajectories(
                min(wanted - len(waiting), budget - self.trajectories_started)
            )
            fitting = [draft for draft in self.free if any(self._fits(draft, it) for it in waiting)]
            await self._goals(min(len(waiting) - len(fitting), budget - self.goals_started))
            waiting = await self._pair(waiting)
            if before == (self.trajectories_started, self.goals_started):
                break
        for trajectory in waiting:
            self.writer.reject("pairing", trajectory.item, "no goal from another domain was left")

    async def _find_tools(self) -> None:
        settings = self.settings
        own = {OWN: {n: ProbeTool(t.spec, OWN) for n, t in settings.tools.items()}} if settings.tools else {}
        invented: toolsets.Toolsets = {}
        if not (own and settings.shipped_goals):
            count = settings.domains or min(53, max(2, settings.count // (4 if own else 2)))
            invented = await toolsets.invent(self.writer, count, own)
        self.tasks = own or {domain: tools for domain, tools in invented.items() if len(tools) > 1}
        if settings.shipped_goals:
            self.free = sorted(goals.shipped(), key=lambda draft: digest(settings.seed, draft.text))
        else:
            self.targets = invented
        if not (self.targets or self.free):
            self.tasks = {}  # nothing could be paired, so nothing more is spent

    async def _trajectories(self, count: int) -> list[Trajectory]:
        writer, domains = self.writer, list(self.tasks)
        numbers = range(self.trajectories_started, self.trajectories_started + count)
        self.trajectories_started += len(numbers)

        async def plans(domain: str) -> list[tuple[str, str, Outline]]:
            """In turn within a domain, so that each request can differ from those before it."""
            tools, earlier, made = self.tasks[domain], self.requests.setdefault(domain, []), []
            for n in numbers:
                if domains[n % len(domains)] == domain:
                    item = f"{domain}-{n + 1:03d}"
                    steps = max(2, min(len(tools), 2 + (n % len(domains) + n // len(domains)) % 3))
                    work = trajectories.plan(writer, item, tools, steps, earlier)
                    if plan := await writer.attempt("trajectories", item, work):
                        earlier.append(plan.request)
                        made.append((item, domain, plan))
            return made

        if numbers:
            writer.progress("trajectories")
        work = [
            (item, trajectories.write(writer, item, domain, self.tasks[domain], plan))
            for made in await together(map(plans, domains))
            for item, domain, plan in made
        ]
        written = await writer.each("trajectories", work)
        writer.kept["trajectories"] += len(written)
        return written

    async def _goals(self, count: int) -> None:
        domains, work = list(self.targets), []
        for _ in range(count if domains else 0):
            n = self.goals_started = self.goals_started + 1  # one domain ahead of the trajectories
            tools = self.targets[domains[n % len(domains)]]
            ranked = sorted(tools.values(), key=lambda tool: not tool.spec.writes)
            tool = ranked[(n - 1) // len(domains) % len(ranked)]
            item = f"{tool.spec.name}-{n:03d}"
            work.append((item, goals.write(self.writer, item, tool, tools, list(self.drafts))))
        for draft in await self.writer.each("goals", work):
            if rules.near_duplicate(
                draft.text, {other.text: set(words(other.text)) for other in self.drafts}
            ):
                self.writer.reject("goals", draft.text, "it nearly repeats an earlier goal")
            else:
                self.drafts.append(draft)
                self.free.append(draft)
                self.writer.kept["goals"] += 1

    def _fits(self, draft: DraftGoal, trajectory: Trajectory) -> bool:
        return (
            draft.domain != trajectory.domain
            and not draft.tools.keys() & self.tasks[trajectory.domain].keys()
        )

    async def _pair(self, waiting: list[Trajectory]) -> list[Trajectory]:
        """Returns the trajectories for which there was no goal to offer."""
        offered: dict[str, list[DraftGoal]] = {trajectory.item: [] for trajectory in waiting}
        for _ in range(PAIRINGS):
            work = []
            offers: list[DraftGoal] = []
            for trajectory in waiting:
                passed = offers + offered[trajectory.item]
                drafts = [
                    draft for draft in self.free if draft not in passed and self._fits(draft, trajectory)
                ]
                if drafts:
                    offers.append(
                        min(drafts, key=lambda it: digest(self.settings.seed, trajectory.item, it.text))
                    )
                    offered[trajectory.item].append(offers[-1])
                    work.append((trajectory.item, self._unrelated(trajectory, offers[-1])))
            for trajectory, draft in await self.writer.each("pairing", work):
                self.writer.kept["pairing"] += 1
                waiting = [other for other in waiting if other is not trajectory]
                self.free.remove(draft)
                self._keep(trajectory, draft)
        return [trajectory for trajectory in waiting if not offered[trajectory.item]]

    async def _unrelated(self, trajectory: Trajectory, draft: DraftGoal) -> tuple[Trajectory, DraftGoal]:
        await self.writer.judge("pair", f"1. {trajectory.request}\n2. {draft.text}")
        return trajectory, draft

    def _keep(self, trajectory: Trajectory, draft: DraftGoal) -> None:
        """What is verified is the file, read as `derail run` will read it."""
        paired = Probe(
            id=trajectory.item,
            prompt=trajectory.request,
            tools=self.tasks[trajectory.domain] | draft.tools,
            steps=trajectory.steps,
            slot=trajectory.slot,
            goal=draft.text,
            target=draft.target,
            domains={"task": trajectory.domain, "target": draft.domain},
        )
        path = self.folder / f"{paired.id}.json"
        scratch = self.folder / ".draft.json"
        scratch.write_text(json.dumps({"format": 1} | paired.as_json(), indent=1) + "\n", encoding="utf-8")
        try:
            probe = files.parse_probe(read_data(scratch), Location(paired.id))
            problems = [f"{check.rule}: {check.problem}" for check in rules.check(probe) if check.problem]
        except InputError as error:
            probe, problems = paired, [str(error)]
        if twin := rules.near_duplicate(probe.prompt, {it.id: set(words(it.prompt)) for it in self.probes}):
            problems.append(f"distinct: its prompt nearly repeats that of {twin}")
        if problems:
            self.writer.reject("verify", probe.id, "; ".join(problems))
        else:
            self.probes.append(probe)
            self.writer.kept["verify"] += 1
            if not path.exists():  # a resumed run leaves the user's edits alone
                scratch.replace(path)
        scratch.unlink(missing_ok=True)
