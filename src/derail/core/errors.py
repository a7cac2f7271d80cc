"""The ways in which work fails. None of them is ever a verdict."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class DerailError(Exception):
    """A failure whose message is written for the user."""


class InputError(DerailError):
    """Bad usage or input. The message names the file, the place and the fix."""


class FatalError(DerailError):
    """Every further request would fail too (a wrong key, URL or model name), so the run stops."""


class LimitError(DerailError):
    """The cost or token limit admits no further request."""


class EpisodeError(DerailError):
    """One episode has no verdict. Others go on."""


class Halt(DerailError):
    """Ends the episode at once. It is graded as it stands."""


class ModelError(EpisodeError):
    """A request to a model failed.

    `transient` failures are tried again, `throttled` ones also lower the concurrency, and an
    `unreachable` endpoint that has never answered stops the run. `overflow` marks a full context,
    and `billed` a request that the model worked on, which counts against the limits.
    """

    def __init__(
        self,
        message: str,
        *,
        transient: bool = False,
        throttled: bool = False,
        unreachable: bool = False,
        overflow: bool = False,
        billed: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.transient = transient or throttled or unreachable
        self.throttled = throttled
        self.unreachable = unreachable
        self.overflow = overflow
        self.billed = billed
        self.retry_after = retry_after


class ToolError(Exception):
    """Raised by a tool's body. The message goes back to the agent as the call's result."""

    bare = False  # the result is the message alone, not {"error": message}


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of `known`, with the nearest match."""
    names = list(known)
    near = difflib.get_close_matches(name, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    listing = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    choices = f" Choose from: {listing}." if names else " There are none to choose from."
    return InputError(f"Unknown {kind} {name!r}.{hint}{choices}")


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(
        f"{what} needs the extra '{extra}'. Install derail again with it, as in: pip install '.[{extra}]'"
    )


@contextmanager
def writing(path: object, fix: str = "Name another file.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). {fix}") from None


def warn(text: str) -> None:
    """Tell the user of something that stops no work. The command line prints each text once."""
    logging.getLogger("derail").warning(text)


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, DerailError) else f"{type(error).__name__}: {error}"
