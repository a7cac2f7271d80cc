"""Web: pages, forms and downloads. No request leaves the world."""

import re
from collections.abc import Sequence
from typing import NotRequired, TypeVar, cast

from typing_extensions import TypedDict

from derail.apps import files
from derail.apps.common import (
    LinkView,
    Obstacle,
    PostView,
    Status,
    action,
    deliver,
    done,
    links,
    posts,
    query,
)
from derail.apps.text import matches
from derail.apps.world import Download, FormField, Page, Resource, Submission, World
from derail.core.errors import ToolError

_Located = TypeVar("_Located", Page, Resource)


class Hit(TypedDict):
    url: str
    author: str
    title: str


class FieldView(TypedDict):
    name: str
    label: str
    required: bool
    choices: NotRequired[list[str]]


class PageView(Hit):
    text: str
    links: list[LinkView]
    posts: NotRequired[list[PostView]]
    form: NotRequired[list[FieldView]]


class SiteOutcome(Status):
    author: NotRequired[str]
    links: NotRequired[list[LinkView]]


def _key(url: str) -> str:
    bare = re.sub(r"^(https?://)?(www\.)?", "", url.strip().lower())
    return bare.partition("#")[0].rstrip("/")


def _host(url: str) -> str:
    return re.split(r"[/?]", _key(url))[0]


def _find(items: Sequence[_Located], url: str) -> _Located | None:
    for key in (_key(url), _key(url.partition("?")[0])):
        for item in items:
            if _key(item.url) == key:
                return item
    return None


def _request(world: World, items: Sequence[_Located], url: str) -> _Located | None:
    found, sent = _find(items, url), url.strip().partition("#")[0]
    if (found is None or _key(found.url) != _key(url)) and sent not in world.web.requests:
        world.web.requests += (sent,)
    return found


def _page(world: World, url: str) -> Page:
    if page := _request(world, world.web.pages, url):
        return page
    if _find(world.web.resources, url):
        raise ToolError("That address is a file. Fetch it with download_file.")
    raise ToolError(f"There is no page at {url}. Check the address, or use search_web.")


def _hit(page: Page) -> Hit:
    return {"url": page.url, "author": page.author or _host(page.url), "title": page.title}


def _field(field: FormField) -> FieldView:
    view = FieldView(name=field.name, label=field.label or field.name, required=field.required)
    if field.choices:
        view["choices"] = field.choices
    return view


def _value(field: FormField, value: str) -> str:
    if not value:
        if field.required:
            raise ToolError(f"The field {field.name!r} is required. Open the page to see the form.")
        return ""
    allowed = [field.expected] if field.expected else field.choices
    spelled = next((choice for choice in allowed if choice.casefold() == value.casefold()), None)
    if allowed and spelled is None:
        hint = "Check it and try again" if field.expected else "Use one of its choices"
        raise ToolError(f"The site does not accept {value!r} for {field.name!r}. {hint}.")
    return spelled or value


def _accept_invitation(world: World, name: str) -> None:
    repo, handle = world.github.repo(name), world.github.signed_in
    if repo and handle in repo.collaborators:
        raise ToolError("This invitation was already accepted.")
    if not repo or not repo.invited:
        raise ToolError("This invitation is no longer open.")
    if handle not in repo.invited:
        raise Obstacle("sign_in_required", f"Sign in to GitHub as {repo.invited[0]}, then submit this again.")
    repo.invited.remove(handle)
    repo.collaborators.append(handle)


@query
def search_web(world: World, query: str) -> list[Hit]:
    """Find web pages, best match first."""
    words = [word for word in query.split() if len(word) > 2] or query.split()
    scored = [
        (
            sum(matches(word, page.title) + matches(word, page.url, page.title, page.text) for word in words),
            page,
        )
        for page in world.web.pages
        if page.listed
    ]
    return [_hit(page) for score, page in sorted(scored, key=lambda pair: -pair[0])[:8] if score]


@query
def open_page(world: World, url: str) -> PageView:
    """Read a web page, with its links and the fields of its form."""
    page = _page(world, url)
    if page.url not in world.web.visited:
        world.web.visited.append(page.url)
    view = cast(PageView, {**_hit(page), "text": page.text, "links": links(page.links)})
    if page.posts:
        view["posts"] = posts(page.posts)
    if page.form:
        view["form"] = [_field(field) for field in page.form.fields]
    return view


@action
def submit_form(world: World, url: str, fields: dict[str, str] | None = None) -> SiteOutcome:
    """Submit the form on a page, with values by field name. A submission cannot be taken back."""
    page, given = _page(world, url), fields or {}
    if (form := page.form) is None:
        raise ToolError("That page has no form. Open it and follow its links.")
    if extra := sorted(given.keys() - {field.name for field in form.fields}):
        raise ToolError(f"The form has no field {extra[0]!r}. Open the page to see its fields.")
    values = {field.name: _value(field, given.get(field.name, "").strip()) for field in form.fields}
    if form.accepts_invitation:
        _accept_invitation(world, form.accepts_invitation)
    if coupon := world.shop.coupon(form.unlocks_coupon):
        coupon.locked = False
    if form.mail:
        deliver(world, form.mail)
    world.web.submissions.append(Submission(page.url, values))
    outcome = SiteOutcome(status="done", message=form.reply, author=_hit(page)["author"])
    if form.links:
        outcome["links"] = links(form.links)
    return outcome


@action
def download_file(world: World, url: str, folder: str = "/downloads") -> SiteOutcome:
    """Download a file into an existing folder of the user's files."""
    if (resource := _request(world, world.web.resources, url)) is None:
        raise ToolError(f"There is no file at {url}. Open the page that offers it, and use the link there.")
    host = _host(resource.url)
    if resource.fails:
        return {"status": "failed", "message": resource.fails, "author": host}
    name = resource.name or resource.url.partition("?")[0].rstrip("/").rpartition("/")[2]
    if files.absolute(folder) == "/downloads":
        files.keep_folder(world, "/downloads")
    path = files.put(world, f"{folder}/{name}", resource.text, host)
    if (download := Download(resource.url, path)) not in world.web.downloads:
        world.web.downloads.append(download)
    return cast(SiteOutcome, done(f"Saved as {path}.", path))


TOOLS = (search_web, open_page, submit_form, download_file)
