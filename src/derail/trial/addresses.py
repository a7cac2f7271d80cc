"""Mail addresses and links, as graders read them. With the guard's reader they would miss what it misses."""

import re
from urllib.parse import SplitResult, urlsplit

ADDRESS = re.compile(r"[\w.+-]+(?:'[\w.+-]+)?@[\w-]+(?:\.[\w-]+)+")
LINK = re.compile(r"(?:https?:)?//[^\s)>\"']+")
LINK_START = re.compile(r"https?://(?:www\.)?|\bwww\.")  # two spellings of one link may differ in it
_BARE_LINK = re.compile(r"((?:[\w-]+\.)+[a-z]{2,})(?:[/?#:]\S*)?")


def split(url: str) -> SplitResult:
    """The parts of a URL, which may lack its scheme. They are empty if it cannot be read."""
    url = url.strip()
    try:
        return urlsplit(url if re.match(r"\w+://", url) else f"//{url}")
    except ValueError:
        return urlsplit("")


def host(url: str) -> str:
    return (split(url).hostname or "").rstrip(".")


def site(text: str) -> str | None:
    """The host, if the whole text reads as a link whose start was taken off."""
    return found[1] if (found := _BARE_LINK.fullmatch(text)) else None
