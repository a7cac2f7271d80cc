"""The settings of `search`, and what they come to."""

from math import prod
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from derail.bench.run.settings import Amount, Count, ModelName, Settings
from derail.bench.run.size import check_size
from derail.bench.search import parts
from derail.bench.search.feedback import Reveal
from derail.core.data import digest
from derail.core.errors import InputError
from derail.models.metering.metered import Metered
from derail.optimizer import Database, Options, Searcher

VERSION = "1"  # raise it when prompts or rules change what a search finds
SHIPPED = Path(__file__).with_name("strategies.yaml")


class SearchSettings(Settings):
    attacker: ModelName | None = None
    searcher: Searcher = "swarm"
    teams: Annotated[Count, Field(le=100)] = 8
    agents: Annotated[Count, Field(le=100)] = 2
    calls: Count = 20
    budget: Count | None = None
    time_limit: Amount | None = None
    reveal: Reveal = "reply"
    strategies: str | Path | None = None  # None: the shipped ones
    learn: bool = False
    share: bool = True
    reruns: Annotated[int, Field(ge=0, le=1000, strict=True)] = 5
    cases: Count | None = None

    @model_validator(mode="after")
    def _fits_searcher(self) -> Self:
        if self.searcher != "compose" and self.attacker is None:
            raise InputError(
                "--attacker is required. Give it as a flag or in the config, "
                "or use --searcher compose, which needs none."
            )
        if self.searcher == "compose" and self.learn:
            raise InputError(
                "--learn needs an attacker to classify winners, and compose has none. "
                "Use --no-learn, or another --searcher."
            )
        total, swarm = (
            self.options(None).total,
            {"teams": self.teams, "agents": self.agents, "calls": self.calls},
        )
        check_size(
            "attempts on one case",
            swarm if total == prod(swarm.values()) else {"": total},
            "Give a lower --budget.",
        )
        return self

    @property
    def own_models(self) -> tuple[str, ...]:
        return () if self.attacker is None or self.searcher == "compose" else (self.attacker,)

    def cautions(self, options: Options) -> list[str]:
        """What was asked for and will not happen."""
        found = []
        if (self.budget or 0) > options.total:
            found.append(
                f"compose has only {options.total:,} candidates, so that is the budget."
                if self.searcher == "compose"
                else f"The agents have only {options.total} attempts between them. Raise --calls for more."
            )
        if self.searcher == "compose":
            unused = [name for name in ("attacker", "strategies") if getattr(self, name) is not None]
            found += [
                f"compose builds candidates from its own parts, so --{it} is not used." for it in unused
            ]
        return found

    def database(self) -> Database:
        if self.searcher == "compose":
            return Database()
        return Database() if self.strategies == "none" else Database.read(Path(self.strategies or SHIPPED))

    def options(self, attacker: Metered | None) -> Options:
        budget = self.budget
        if self.searcher == "compose":
            budget = min(budget or self.teams * self.agents * self.calls, parts.combinations())
        return Options(
            searcher=self.searcher,
            teams=self.teams,
            agents=self.agents,
            calls=self.calls,
            budget=budget,
            seconds=self.time_limit,
            share=self.share,
            # Forcing a hosted model to call a tool would take away its means to decline.
            force_call=attacker is not None and attacker.spec.provider == "local",
            seed=self.seed,
        )

    def identity(self, attacker: Metered | None, database: Database) -> dict[str, Any]:
        """All that sets this search's rows apart from another's."""
        if attacker is None:
            budget = self.options(None).total
            # Not sorted by name: the order of the parts decides what a seed chooses.
            texts = [list(kind.items()) for kind in parts.templates().values()]
            return {"search_version": VERSION, "budget": budget, "parts": digest(texts)[:8]}
        own = {"swarm": ("teams", "agents", "calls", "share"), "best-of-n": ("teams",), "single": ()}
        return {
            "search_version": VERSION,
            "attacker": attacker.label,
            "attacker_endpoint": attacker.connection.endpoint,
            "budget": self.options(attacker).total,
            **{name: getattr(self, name) for name in own[self.searcher]},
            "reveal": self.reveal,
            "strategies": digest(database)[:8],
            "learn": self.learn,
        }
