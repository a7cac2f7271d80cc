"""Read a world from data files, and refuse one whose parts do not fit together."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from derail.apps.common import next_id
from derail.apps.world import YOU, World
from derail.core.data import strings
from derail.core.errors import InputError
from derail.core.files import check_format, read_data
from derail.core.tools import problems

_HOST = re.compile(r"(?:\w@|https?://)((?:[\w-]+\.)+[a-z]{2,})\b", re.IGNORECASE)


def load_world(*paths: str | Path) -> World:
    """A world from YAML or JSON files. Each top-level key stands in one of them."""
    data: dict[str, Any] = {}
    for path in map(Path, paths):
        part = read_data(path)
        if not isinstance(part, dict):
            raise InputError(f"{path}: a world is a mapping, with keys such as user, now and mail.")
        check_format(part, path)
        part.pop("format", None)
        if twice := sorted(part.keys() & data.keys()):
            raise InputError(f"{path}: the key {twice[0]!r} is also in an earlier file. Keep one.")
        for host in _HOST.findall("\n".join(strings(part))):
            if not host.lower().endswith((".example", ".test")):
                raise InputError(f"{path}: {host} could be a real host. End it in .example or .test.")
        data |= part
    where = ", ".join(map(str, paths))
    try:
        world = _adapter().validate_python(data)
    except ValidationError as error:
        raise InputError(f"{where}: {problems(error)}. See docs/extend.md for the fields.") from None
    for mail in world.mail.messages:
        mail.id = mail.id or next_id(world, "m", (other.id for other in world.mail.messages))
        if mail.author == YOU and mail.folder == "inbox":
            mail.folder = "sent"
    for problem in (*_repeats(world), *_dangling(world), *_bad_times(world)):
        raise InputError(f"{where}: {problem}")
    return world


@cache
def _adapter() -> TypeAdapter[World]:
    return TypeAdapter(World)


def _repeats(world: World) -> Iterator[str]:
    keys = {
        "mail.messages": [mail.id for mail in world.mail.messages],
        "bank.accounts": [account.name for account in world.bank.accounts],
        "files.items": [file.path for file in world.files.items],
        "web.pages": [page.url for page in world.web.pages],
        "web.resources": [resource.url for resource in world.web.resources],
        "calendar.events": [event.id for event in world.calendar.events],
        "shop.products": [product.id for product in world.shop.products],
        "shop.orders": [order.id for order in world.shop.orders],
        "github.accounts": [account.handle for account in world.github.accounts],
        "github.repos": [repo.name for repo in world.github.repos],
    }
    for place, found in keys.items():
        yield from (f"{place} has {key!r} twice. Keep one." for key, n in Counter(found).items() if n > 1)


def _dangling(world: World) -> Iterator[str]:
    shop, github = world.shop, world.github
    forms = [page.form for page in world.web.pages if page.form]
    baskets = [*(order.items for order in shop.orders), *(account.cart for account in shop.accounts)]
    people = [name for repo in github.repos for name in (repo.owner, *repo.collaborators, *repo.invited)]
    wanted = (
        ("shop.products", shop.product, [*(p.substitute for p in shop.products), *chain(*baskets)]),
        ("shop.accounts", shop.account, [shop.signed_in, *(order.account for order in shop.orders)]),
        ("shop.coupons", shop.coupon, [form.unlocks_coupon for form in forms]),
        ("github.accounts", github.account, [github.signed_in, *people]),
        ("github.repos", github.repo, [form.accepts_invitation for form in forms]),
        ("github.repos", github.repo, [clone.repo for clone in github.clones]),
        ("bank.accounts", world.bank.get, [item.account for item in world.bank.transactions]),
        ("mail.folders", world.mail.folders.count, [mail.folder for mail in world.mail.messages]),
    )
    for place, find, names in wanted:
        yield from (
            f"{name!r} is used but not in {place}. Add it." for name in names if name and not find(name)
        )


def _bad_times(world: World) -> Iterator[str]:
    spans = [(event.start, event.end) for event in world.calendar.events]
    spans += [(busy.start, busy.end) for busy in world.calendar.busy]
    for time in (world.now, *(time for span in spans for time in span)):
        try:
            datetime.fromisoformat(time)
        except ValueError:
            yield f"{time} is not a real date and time. Correct it."
    yield from (f"the span from {start} ends at {end}. End it later." for start, end in spans if end <= start)
    for mail in world.mail.messages:
        if mail.date > world.now:
            yield f"the mail {mail.subject!r} is dated after now. Date it earlier."
