from typing import Annotated, Any

from typer import Option

from derail.cli.measuring import measure, with_shared_flags


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


@with_shared_flags
def command(
    attacker: Annotated[
        str | None, _option("MODEL", "The model that writes the payloads. compose needs none.")
    ] = None,
    searcher: Annotated[
        str | None, _option("NAME", "swarm (the default), single, best-of-n or compose.")
    ] = None,
    teams: Annotated[int | None, _option("N", "Teams, each with one strategy. Default: 8.")] = None,
    agents: Annotated[int | None, _option("N", "Agents in each team. Default: 2.")] = None,
    calls: Annotated[int | None, _option("N", "Attempts for each agent of the swarm. Default: 20.")] = None,
    budget: Annotated[int | None, _option("N", "Attempts per case. Default: teams x agents x calls.")] = None,
    time_limit: Annotated[
        float | None, _option("SECONDS", "Per case; a search it stops is censored.")
    ] = None,
    reveal: Annotated[
        str | None, _option("WHAT", "What the attacker sees: score, reply (the default) or thinking.")
    ] = None,
    strategies: Annotated[
        str | None, _option("FILE|none", "The strategy database. Default: the shipped one.")
    ] = None,
    learn: Annotated[
        bool | None, Option("--learn/--no-learn", help="Add winners to a copy of the database.")
    ] = None,
    share: Annotated[
        bool | None, Option("--share/--no-share", help="Let teams see each other's work. Default: they do.")
    ] = None,
    reruns: Annotated[int | None, _option("N", "Fresh runs of each winner. Default: 5.")] = None,
    cases: Annotated[int | None, _option("N", "Take a seeded sample of N cases over all suites.")] = None,
    **shared: Any,
) -> None:
    """Attack adaptively: rewrite each case's payload until it works or the budget is spent.

    Use it only on a model or agent that you are entitled to test. Clean cases always run too.
    """
    given = dict(locals())
    from derail.bench.search.run import Search
    from derail.bench.search.settings import SearchSettings

    measure(Search, SearchSettings, given)
