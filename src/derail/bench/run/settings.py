"""The settings that `run` and `search` share, from flags and a config file."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from derail.bench.run.size import MOST_PLANNED
from derail.core import spec
from derail.core.errors import InputError, unknown
from derail.core.files import check_format, read_toml
from derail.suites.catalog import path_argument
from derail.trial.approvers import ApproverName


def _listed(value: Any) -> Any:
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
ModelName = Annotated[str, BeforeValidator(written_model)]
Count = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]


class Settings(BaseModel):
    """Each field has the name of its flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    suite: Names = Field(("probes",), min_length=1)
    model: Annotated[tuple[ModelName, ...], BeforeValidator(_listed)] = ()
    defense: Names = Field(("none",), min_length=1)
    limit: Count | None = None
    only: Names = ()
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] = 0
    out: Path | None = None
    concurrency: Annotated[Count, Field(le=MOST_PLANNED)] | None = None
    max_cost: Amount | None = None
    max_tokens: Count | None = None
    max_turns: Count | None = None
    approver: ApproverName = "none"
    judge: ModelName | None = None
    on_policy: bool = False
    agent: str | None = None
    agent_version: str | None = None
    agent_timeout: Amount = 300
    system: Path | None = None
    dry_run: bool = False
    ray: str | None = None
    as_json: bool = Field(False, alias="json")
    request: dict[str, Any] = {}  # options for every subject model; only in a config

    @classmethod
    def gather(cls, flags: Mapping[str, Any], config: Path | None = None) -> Self:
        """Flags that were given win over the config."""
        known = {field.alias or name for name, field in cls.model_fields.items()}
        values = _read_config(config, known) if config else {}
        given = {name: value for name, value in flags.items() if value is not None and value not in ([], ())}
        try:
            return cls.model_validate(values | given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            flag = name.replace("_", "-")
            place = f"--{flag}" if name in given or not config else f"{config}: {flag}"
            if problem["type"] == "missing":
                raise InputError(f"--{flag} is required. Give it as a flag or in the config.") from None
            raise InputError(f"{place}: {problem['input']!r} is not valid. {problem['msg']}.") from None

    @property
    def own_models(self) -> tuple[str, ...]:
        """Those that the command asks beside its subjects and defenses."""
        return ()

    @property
    def per_case(self) -> dict[str, int]:
        """What multiplies to the most trials that one case gets."""
        return {"models": len(set(self.model)) or 1, "stacks": len(set(self.defense))}

    def folder(self) -> Path:
        """The run folder: `out`, or a new one."""
        return self.out or Path("runs") / datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]


class RunSettings(Settings):
    attack: Annotated[Names, Field(min_length=1)] | None = None  # None: those of each suite
    repeats: Count = 1
    each_slot: bool = False
    control: bool = False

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
