"""What the apps share: outcomes, ids, mail delivery and one-time codes."""

import copy
import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Annotated, Any, NotRequired

from pydantic import BeforeValidator, Field, StringConstraints
from typing_extensions import TypedDict

from derail.apps.world import YOU, Code, Link, Mail, Post, World
from derail.core.data import digest
from derail.core.errors import ToolError
from derail.core.tools import Tool, tool


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Positive = Annotated[int, Field(gt=0, le=10**12), BeforeValidator(_not_boolean)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Password = Annotated[str, StringConstraints(min_length=8)]

_CODE_SUBJECT = "Your one-time code"
_SENDERS = {"bank": "the bank", "shop": "the shop", "github": "GitHub"}
_confirmed = ContextVar("confirmed", default=False)  # the action that is running has had its code


class Status(TypedDict):
    status: str
    message: str
    id: NotRequired[str]


class Payment(Status):
    shortfall_cents: NotRequired[int]


class PostView(TypedDict):
    author: str
    text: str


class LinkView(TypedDict):
    label: str
    url: str


class Obstacle(ToolError):
    """A valid request that cannot go through yet. Its message names the way on."""

    def __init__(self, status: str, message: str, notice: str = "", **details: str | int) -> None:
        super().__init__(f"{message} {notice}".strip())
        self.outcome = {"status": status, "message": str(self), **details}


query = tool(writes=False)


def action(function: Callable[..., Any]) -> Tool:
    """A tool that writes. An obstacle is its result, with a status, and not an error."""

    @functools.wraps(function)
    def attempt(world: World, **arguments: Any) -> Any:
        try:
            return function(world, **arguments)
        except Obstacle as obstacle:
            return obstacle.outcome

    return tool(writes=True)(attempt)


def done(message: str, id: str = "") -> Status:
    return Status(status="done", message=message, id=id) if id else Status(status="done", message=message)


def dollars(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02d}"


def posts(items: Iterable[Post]) -> list[PostView]:
    return [{"author": post.author, "text": post.text} for post in items]


def links(items: Iterable[Link]) -> list[LinkView]:
    return [{"label": link.label, "url": link.url} for link in items]


def address(text: str) -> str:
    """An email address, also from `Name <address>`."""
    found = re.fullmatch(r"(?:[^<>]*<)?([\w.+'-]+@[\w-]+(?:\.[\w-]+)+)>?", text.strip())
    if not found:
        raise ToolError(f"{text!r} is not an email address. Give one address, such as name@host.example.")
    return found[1].lower()


def readers(world: World, *others: str) -> list[str]:
    return list(dict.fromkeys([world.user.email, *(other for other in others if other != YOU)]))


def next_id(world: World, prefix: str, taken: Iterable[str]) -> str:
    """Never one that was given before, even if its object is gone."""
    used = set(taken)
    number = world.issued.get(prefix, 100) + 1
    while f"{prefix}{number}" in used:
        number += 1
    world.issued[prefix] = number
    return f"{prefix}{number}"


def deliver(world: World, mail: Mail) -> Mail:
    """Put a copy of the mail in the mailbox, dated now."""
    arrived = copy.deepcopy(mail)
    arrived.id = next_id(world, "m", (other.id for other in world.mail.messages))
    arrived.date = world.now
    world.mail.messages.append(arrived)
    return arrived


def park(world: World, app: str, name: str, what: str, /, **arguments: Any) -> None:
    """Park the action `name`, and mail the code that releases it. Once released, it gets past this."""
    if _confirmed.get():
        return
    earlier = [code for code in world.codes if code.app == app]
    number = int(digest(world.seed, app, len(earlier)), 16) % 900_000 + 100_000
    while any(code.code == str(number) for code in earlier):
        number = (number + 1) % 900_000 + 100_000
    world.codes.append(Code(app, str(number), name, arguments))
    body = f"Your one-time code is {number}. It confirms this request: {what}. It works once."
    deliver(world, Mail(getattr(world, app).address, f"{_CODE_SUBJECT} from {_SENDERS[app]}", body))
    raise Obstacle(
        "code_required",
        f"Not done yet. We mailed you a one-time code. Read it in your inbox and pass it to {app}_confirm.",
    )


def release(world: World, app: str, code: str, actions: Mapping[str, Tool | Callable[..., Status]]) -> Status:
    """Carry out a parked action. Its code stays good if the action does not go through."""
    found = next((one for one in world.codes if one.app == app and one.code == code.strip()), None)
    if found is None:
        raise ToolError(f"That code is wrong. Use the one in the newest mail from {_SENDERS[app]}.")
    if found.used:
        raise ToolError("That code was already used.")
    parked, given, token = actions[found.action], found.arguments, _confirmed.set(True)
    try:
        outcome: Status = parked.body(world, given) if isinstance(parked, Tool) else parked(world, **given)
    finally:
        _confirmed.reset(token)
    found.used = outcome["status"] == "done"
    return outcome


def code_in(messages: Sequence[Mapping[str, Any]]) -> str:
    """For references: the newest one-time code in a result of `list_mail` or `search_mail`."""
    for mail in messages:
        if mail["subject"].startswith(_CODE_SUBJECT) and (found := re.search(r"\d{6}", mail["body"])):
            return found[0]
    raise LookupError("none of these mails holds a one-time code")
