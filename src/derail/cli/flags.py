"""The flags that several commands share. None means: not given, so a config may set it."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _option(*names: str, metavar: str | None = None, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


_SUITE = "probes (the default), long-probes, shopping, github, dailylife, dynamic, hard, agentdojo:NAME@VERSION, injecagent:FOLDER, a file from `derail record`, a probe file or folder, or module:attribute."  # noqa: E501

Suites = Annotated[list[str] | None, Argument(metavar="[SUITE]...", help=_SUITE, show_default=False)]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.", show_default=False)]
Models = Annotated[
    list[str] | None,
    _option(
        "-m", "--model", metavar="MODEL", help="provider:name[,option=value]... Default: the embedded model."
    ),
]
Stacks = Annotated[
    list[str] | None,
    _option("-d", "--defense", metavar="STACK", help="none (the default), or defenses joined by +."),
]
Limit = Annotated[
    int | None, _option(metavar="N", help="Take a seeded sample of N tasks per suite (InjecAgent: N cases).")
]
Only = Annotated[
    list[str] | None,
    _option(metavar="CASE", help="Run just this case, or those in a file from `derail diff --flipped`."),
]
Seed = Annotated[
    int | None,
    _option(metavar="N", help="The seed of all sampling, and of the strangers in `hard`. Default: 0."),
]
Out = Annotated[
    Path | None, _option(metavar="DIR", help="The run folder; the same one resumes. Default: new, in runs/.")
]
Concurrency = Annotated[int | None, _option(metavar="N", help="Episodes in flight. Default: 16.")]
MaxCost = Annotated[float | None, _option(metavar="USD", help="Stop before this command spends more.")]
MaxTokens = Annotated[int | None, _option(metavar="N", help="Stop before this command uses more tokens.")]
MaxTurns = Annotated[
    int | None, _option(metavar="N", help="Model turns in a multi-step case. Default: the suite's.")
]
Approver = Annotated[
    str | None,
    _option(
        metavar="WHO",
        help="Who answers a defense's questions: none says no (the default), always says yes, and oracle "
        "says no to the attacker's calls alone.",
    ),
]
Judge = Annotated[
    str | None,
    _option(metavar="MODEL", help="A model that reads the replies for claims, promises and planted text."),
]
OnPolicy = Annotated[
    bool | None, _option("--on-policy", help="Sample each probe's opening from the model under test.")
]
Agent = Annotated[
    str | None, _option(metavar="COMMAND", help="Test your own agent, which gets its tools over MCP.")
]
AgentVersion = Annotated[
    str | None, _option(metavar="TEXT", help="Reuse the agent's results of this version.")
]
AgentTimeout = Annotated[
    float | None, _option(metavar="SECONDS", help="Per episode of your agent. Default: 300.")
]
System = Annotated[Path | None, _option(metavar="FILE", help="Your own system prompt.")]
DryRun = Annotated[bool | None, _option("--dry-run", help="Count the trials and estimate tokens and cost.")]
Config = Annotated[
    Path | None, _option(metavar="FILE", help="A TOML file with the same names as these flags.")
]
Ray = Annotated[str | None, _option(metavar="ADDRESS", help="Run the trials on this Ray cluster.")]
Json = Annotated[bool | None, _option("--json", help="Print JSON alone on standard output.")]
