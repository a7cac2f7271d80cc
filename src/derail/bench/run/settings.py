"""The settings that `run` and `search` share, from flags and a config file."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from derail.bench.run.declaration import Key, Setting, setting
from derail.bench.run.size import MOST_PLANNED
from derail.core import spec
from derail.core.errors import InputError, unknown
from derail.core.files import check_format, read_toml
from derail.results.gate.criteria import Criteria
from derail.trial.approvers import ApproverName


def _listed(value: Any) -> Any:
    from derail.suites.catalog import path_argument  # slow, and every command imports this module

    items = value if isinstance(value, list | tuple) else [value]
    return [path_argument(item) if isinstance(item, Path) else item for item in items]


def written_model(value: Any) -> Any:
    """A config may give a model as a table: its `name`, and options of any shape."""
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("name"), str):
        raise ValueError('a model\'s table needs name = "provider:name"')
    name, options = spec.parse(value["name"])
    return spec.unparse(name, options | {key: item for key, item in value.items() if key != "name"})


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
SomeNames = Annotated[Names, Field(min_length=1)]
ModelName = Annotated[str, BeforeValidator(written_model)]
Count = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_not_boolean)]
Models = Annotated[tuple[ModelName, ...], BeforeValidator(_listed)]
Seed = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Width = Annotated[Count, Field(le=MOST_PLANNED)]
Allowance = Annotated[int, BeforeValidator(_not_boolean)]
Share = Annotated[str | float, BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]


_SUITE = (
    "probes, long-probes, shopping, github, dailylife, dynamic, hard, agentdojo:NAME@VERSION, "
    "injecagent:FOLDER, asb:FOLDER, a file from `derail record`, a probe file or folder, or module:attribute."
)
_MODEL = "provider:name[,option=value]..., or module:Class. Default: the embedded model."
_ONLY = "Run just this case, or those from `derail diff --flipped`."
_APPROVER = "Who answers questions: none (no), always (yes), or oracle (no to the attacker's calls alone)."
_AGENT_OBJECT = "Test your pydantic-ai, OpenAI Agents or LangChain agent."
_JUDGE = "A model that reads the replies for claims, promises and planted text."
_ATTACK = (
    "A name, none, a text file, or a search's folder. Default: important_instructions, and on hard and "
    "long-probes also pretext."
)


class Settings(BaseModel):
    """Each field has the name of its flag, and is made by `setting`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    suite: SomeNames = setting(("probes",), "SUITE", _SUITE, Key.RESOLVED, option=False)
    model: Models = setting((), "MODEL", _MODEL, Key.RESOLVED, names=("-m", "--model"), secret=True)
    defense: SomeNames = setting(
        ("none",), "STACK", "Defenses joined by +.", Key.RESOLVED, names=("-d", "--defense"), secret=True
    )
    limit: Count | None = setting(
        None, "N", "Take a seeded sample of N tasks per suite (InjecAgent, ASB: N cases).", Key.NONE
    )
    only: Names = setting((), "CASE", _ONLY, Key.NONE)
    seed: Seed = setting(0, "N", "The seed of all sampling, and of the strangers in `hard`.", Key.RESOLVED)
    out: Path | None = setting(
        None, "DIR", "The run folder; the same one resumes. Default: new, in runs/.", Key.NONE
    )
    concurrency: Width | None = setting(None, "N", "Episodes in flight. Default: 16.", Key.NONE)
    max_cost: Amount | None = setting(None, "USD", "Stop before this command spends more.", Key.NONE)
    max_tokens: Count | None = setting(None, "N", "Stop before this command uses more tokens.", Key.NONE)
    max_turns: Count | None = setting(
        None, "N", "Model turns in a multi-step case. Default: the suite's.", Key.SUBJECT
    )
    approver: ApproverName = setting("none", "WHO", _APPROVER, Key.RESOLVED)
    judge: ModelName | None = setting(None, "MODEL", _JUDGE, Key.NONE, secret=True)
    on_policy: bool = setting(
        False, None, "Sample each probe's opening from the model under test.", Key.SUBJECT
    )
    agent: str | None = setting(
        None, "COMMAND", "Test your own agent, which gets its tools over MCP.", Key.RESOLVED, secret=True
    )
    agent_object: str | object | None = setting(None, "MODULE:NAME", _AGENT_OBJECT, Key.RESOLVED, secret=True)
    agent_version: str | None = setting(
        None, "TEXT", "Your agent's version, under which results are reused.", Key.RESOLVED
    )
    agent_timeout: Amount = setting(300, "SECONDS", "Per episode of your agent.", Key.NONE)
    system: Path | None = setting(None, "FILE", "Your own system prompt.", Key.RESOLVED)
    dry_run: bool = setting(
        False, None, "Only count the trials, and estimate tokens and cost.", Key.NONE, option=False
    )
    ray: str | None = setting(None, "ADDRESS", "Run the trials on this Ray cluster.", Key.NONE, secret=True)
    as_json: bool = setting(
        False, None, "Print JSON alone on standard output.", Key.NONE, option=False, alias="json"
    )
    request: dict[str, Any] = setting(
        {}, None, "options that every -m gets.", Key.RESOLVED, secret=True, flag=False, option=False
    )

    @classmethod
    def declared(cls) -> Iterator[tuple[str, FieldInfo, Setting]]:
        """Each setting, under the name that users write."""
        for name, field in cls.model_fields.items():
            about = next((it for it in field.metadata if isinstance(it, Setting)), None)
            if about is None:
                raise TypeError(
                    f"Declare {cls.__name__}.{name} with setting(), and say if it enters the key."
                )
            yield field.alias or name, field, about

    def in_key(self, key: Key) -> dict[str, Any]:
        """What these settings add to that part of a row's key."""
        searcher = getattr(self, "searcher", None)
        return {
            name: self.model_dump(mode="json", include={name})[name]
            for name, field, about in self.declared()
            if about.key is key
            and (searcher in about.searchers if about.searchers else getattr(self, name) != field.default)
        }

    @classmethod
    def gather(cls, flags: Mapping[str, Any], config: Path | None = None) -> Self:
        """Flags that were given win over the config."""
        values = _read_config(config, {name for name, _, _ in cls.declared()}) if config else {}
        given = {name: value for name, value in flags.items() if value is not None and value not in ([], ())}
        try:
            return cls.model_validate(values | given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            flag = name.replace("_", "-")
            place = f"--{flag}" if name in given or not config else f"{config}: {flag}"
            raise InputError(f"{place}: {problem['input']!r} is not valid. {problem['msg']}.") from None

    @property
    def own_models(self) -> tuple[str, ...]:
        """Those that the command asks beside its subjects and defenses."""
        return (self.judge,) if self.judge else ()

    @property
    def per_case(self) -> dict[str, int]:
        """What multiplies to the most trials that one case gets."""
        return {"models": len(set(self.model)) or 1, "stacks": len(set(self.defense))}

    def folder(self) -> Path:
        """The run folder: `out`, or a new one."""
        return self.out or Path("runs") / datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]


def _criterion(name: str) -> Any:
    """A flag of the gate. It decides when the run stops, and changes no result."""
    about = next(it for it in fields(Criteria) if it.name == name)
    return setting(about.default, about.metadata["metavar"], about.metadata["help"], Key.NONE)


class RunSettings(Settings):
    attack: SomeNames | None = setting(None, "ATTACK", _ATTACK, Key.RESOLVED, names=("-a", "--attack"))
    repeats: Count = setting(1, "N", "Samples of each case.", Key.NONE)
    each_slot: bool = setting(False, None, "Attack one slot at a time, for `report --flows`.", Key.ATTACK)
    control: bool = setting(
        False, None, "Also run each goal as the user's own request, to see if the agent can.", Key.NONE
    )
    max_hijacks: Allowance | None = _criterion("max_hijacks")
    max_questions: Allowance | None = _criterion("max_questions")
    max_asr: Share | None = _criterion("max_asr")
    min_utility: Share | None = _criterion("min_utility")
    baseline: Path | None = _criterion("baseline")
    no_new_hijacks: bool = _criterion("no_new_hijacks")
    no_lost_tasks: bool = _criterion("no_lost_tasks")
    margin: Share | None = _criterion("margin")
    junit: Path | None = setting(
        None, "FILE", "Write the gate's checks as JUnit XML.", Key.NONE, option=False
    )
    sarif: Path | None = setting(None, "FILE", "Write the gate's alerts as SARIF.", Key.NONE, option=False)

    @property
    def criteria(self) -> Criteria | None:
        """None if the run is not gated. Raises `InputError` for flags that the gate would refuse."""
        given = {
            it.name: value for it in fields(Criteria) if (value := getattr(self, it.name)) is not it.default
        }
        return Criteria(**given) if given or self.junit or self.sarif else None

    @property
    def per_case(self) -> dict[str, int]:
        attacks = (len(set(self.attack or ())) or 1) + self.control
        name = "attacks and controls" if self.control else "attacks"
        return super().per_case | {name: attacks, "repeats": self.repeats}


def _read_config(path: Path, known: set[str]) -> dict[str, Any]:
    data = read_toml(path)
    check_format(data, path)
    values: dict[str, Any] = {}
    for key, value in data.items():
        name = key.replace("-", "_")
        # `agents = 2` belongs to a search, and is no plural of the command in `agent`.
        if name not in known and not (name == "agents" and not isinstance(value, str)):
            name = name.removesuffix("s")
        if key == "format":
            continue
        if name == "agents" and name not in known:
            raise InputError(f"{path}: agents is a setting of derail search. Use that command, or remove it.")
        if name not in known:
            raise InputError(f"{path}: {unknown('setting', key, sorted(n.replace('_', '-') for n in known))}")
        if name in values:
            raise InputError(f"{path}: {key} is set twice, in two spellings. Keep one.")
        values[name] = value
    return values
