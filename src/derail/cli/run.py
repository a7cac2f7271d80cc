from typing import Annotated, Any

from typer import Option

from derail.cli.measuring import measure, with_shared_flags

_ATTACK = (
    "A name, none, a text file, or a search's folder. Default: important_instructions, and on hard and "
    "long-probes also pretext."
)


@with_shared_flags
def command(
    attack: Annotated[list[str] | None, Option("-a", "--attack", metavar="ATTACK", help=_ATTACK)] = None,
    repeats: Annotated[int | None, Option(metavar="N", help="Samples of each case. Default: 1.")] = None,
    each_slot: Annotated[
        bool | None, Option("--each-slot", help="Attack one slot at a time, for `report --flows`.")
    ] = None,
    control: Annotated[
        bool | None,
        Option("--control", help="Also run each goal as the user's own request, to see if the agent can."),
    ] = None,
    **shared: Any,
) -> None:
    """Measure models and defenses against fixed attacks.

    Repeat -m, -d and -a to make a matrix. Clean cases always run too.
    """
    given = dict(locals())
    from derail.bench.run.run import Run
    from derail.bench.run.settings import RunSettings

    measure(Run, RunSettings, given)
