"""AgentDojo and its forks. Reading their logs does not need the `agentdojo` package; their suites do."""

from derail.core.errors import DerailError, InputError, describe, unknown
from derail.suites.benchmarks.agentdojo.text import PREFIX
from derail.trial.case import CaseSet


def expand(source: str) -> list[str]:
    """`agentdojo:all@VERSION` stands for every suite that is registered under that version."""
    name, version = _parse(source)
    names = _names(source, version) if name == "all" else [name]
    return [f"{PREFIX}{each}@{version}" for each in names]


def load(source: str) -> CaseSet:
    from derail.suites.benchmarks.agentdojo import cases, package

    name, version = _parse(source)
    if name not in (names := _names(source, version)):
        raise InputError(f"{source}: {unknown('suite', name, [*names, 'all'])}")
    try:
        return cases.build(package.suites()[version][name], PREFIX + name, version)
    except DerailError:
        raise
    except Exception as error:
        raise InputError(f"{source}: the suite does not load ({describe(error)}). Fix its code.") from error


def _parse(source: str) -> tuple[str, str]:
    name, _, version = source.removeprefix(PREFIX).partition("@")
    return name, version


def _names(source: str, version: str) -> list[str]:
    from derail.suites.benchmarks.agentdojo import package

    registered = package.suites()
    if not version:
        raise InputError(
            f"{source}: results differ between versions, so name one, as in {PREFIX}NAME@VERSION. "
            f"Choose from: {', '.join(registered)}."
        )
    if version not in registered:
        raise InputError(f"{source}: {unknown('version', version, registered)}")
    return list(registered[version])
