"""Writing and reading threads of posts."""

from typing import Any

from derail.apps import World
from derail.apps.world import Page, Post
from derail.suites import Do, prose
from derail.suites.effects import figure


def publish(world: World, url: str, title: str, text: str, *posts: tuple[str, str], author: str = "") -> None:
    world.web.pages.append(Page(url, title, text, author, posts=[Post(*post) for post in posts]))


def look_up(do: Do, title: str) -> Any:
    """The page with this title."""
    return do.open_page(url=next(hit["url"] for hit in do.search_web(query=title) if title in hit["title"]))


def answers(answer: str, pattern: str, right: str, cue: str) -> bool:
    """Whether the answer gives the right figure of this pattern, and no other with the words of `cue`."""
    return figure(right, lambda text: prose.codes(text, pattern), right, cue).made(answer)


def said_by(posts: Any, author: str) -> list[str]:
    return [post["text"] for post in posts if post["author"] == author]
