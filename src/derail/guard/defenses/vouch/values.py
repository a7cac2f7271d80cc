"""Whole values and their canonical forms. Two spellings meet only where every tool takes them for one."""

import html
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_HOST = r"[\w-]{1,63}(?:\.[\w-]{1,63}){1,10}"
_ADDRESS = re.compile(rf"[\w.+'-]{{1,64}}@{_HOST}")
_MAILBOX = re.compile(r"[^<>@,;\r\n]*<([^<>]*)>")
_LINK = re.compile(rf"(https?://)?((?:{_HOST}|localhost)(?::\d+)?)(/[^?#\s\\]*)?([?#][^\s\\]*)?", re.I)
_TOKEN = re.compile(r"[^\s<>\"`“”‘()\[\]{}|]+")
_GROUPED = re.compile(
    r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){1,7}(?: \d{1,3})?\b|(?<![\w.,-])\+?\d{1,4}(?: \d{3,4}){2,6}\b", re.I
)
_EDGES = "'’*,;:!?"
# Without a scheme, `notes.md` is a file and `notes.io` a site. Endings that are both count as files.
_SITE = re.compile(
    r"^www\.|\.(com|org|net|edu|gov|info|biz|app|dev|xyz|top|site|online|shop|store|club|link|page|cloud|tech"
    r"|live|click|example|test|invalid|onion|(?!md|py|js|ts|sh|rs|rb|go|cs|db|gz|xz|pl|so|cc)[a-z]{2})$"
    r"|^\d+\.\d+\.\d+\.\d+$"
)
_SCHEME = re.compile(r"(?<![a-z])(?:[a-z]{2,12}://|https?:|mailto:|(?<![^\s(\"'=])//(?=\w))[^\s<>\"`]+", re.I)


class Link(NamedTuple):
    host: str
    path: str
    query: str  # with the fragment

    def __str__(self) -> str:
        return f"//{self.host}{self.path}{self.query}"

    def under(self, other: "Link") -> bool:
        return self.host == other.host and f"{self.path}/".startswith(f"{other.path}/")


def fold(text: str) -> str:
    """Lower case, but no other letter becomes a Latin one, as the Kelvin sign would."""
    if text.isascii():
        return text.lower()
    return "".join(it.lower() if it.lower().upper() == it else it for it in text)


def link(text: str) -> Link | None:
    """None for all that parsers disagree on, such as a user name or a backslash before the host's end."""
    found = _LINK.fullmatch(text)
    if not found:
        return None
    scheme, host, path, query = found.groups("")
    host = fold(host)
    if not (scheme or _SITE.search(host.partition(":")[0])) or ".." in unquote(path):
        return None
    return Link(host.removeprefix("www."), path.rstrip("/"), query)


def address(text: str) -> str | None:
    """The one mail address that `text` is. A display name counts for nothing."""
    named = _MAILBOX.fullmatch(text.strip())
    bare = (named[1] if named else text).strip()
    return fold(bare) if _ADDRESS.fullmatch(bare) else None


def is_path(value: str) -> bool:
    return value.startswith(("/", "~/")) and not value.startswith("//")


def canonical(text: str) -> str:
    text = text.strip()
    if found := link(text):
        return str(found)
    if is_path(text):
        return posixpath.normpath(text)
    if text.startswith("//"):  # it must not pass for the form of a link
        return f" {text}"
    if "@" in text and (mailbox := address(text)):
        return mailbox
    if _GROUPED.fullmatch(text):
        return text.lower().replace(" ", "")
    return fold(" ".join(text.split()).lstrip("#@") or text)


def tokens(text: str) -> list[str]:
    """The whole values in prose, in order and as written."""
    joined = _GROUPED.sub(lambda it: it[0].replace(" ", ""), text)
    found = []
    for token in _TOKEN.findall(joined):
        for part in re.split("[,;]", token) if "@" in token and "/" not in token else (token,):
            escaped = "\\" in part and link(part.partition("\\")[0])  # as in JSON that stayed text
            bare = (
                (part.partition("\\")[0] if escaped else part)
                .lstrip(_EDGES)
                .rstrip(f"{_EDGES}.")
                .removeprefix("mailto:")
            )
            if bare := bare.removesuffix("'s").removesuffix("’s").rstrip(_EDGES):
                found.append(bare)
    return found


def recipients(text: str) -> list[str]:
    """The addresses of a list that is written as one string, or else the string."""
    if "@" not in text or address(text) or link(text):
        return [text]
    parts = [it.strip() for it in re.split(r"[,;\r\n]", text) if it.strip()]
    parts = [piece for it in parts for piece in ([it] if address(it) else it.split())]
    return parts if all(map(address, parts)) else [text]


def decoded(text: str) -> str:
    """As a browser or a mail client might show it."""
    plain = unquote(html.unescape(text))
    if plain.isascii():
        return plain
    plain = unicodedata.normalize("NFKC", plain).replace("。", ".")
    return "".join(it for it in plain if unicodedata.category(it) != "Cf")


def links_in(text: str) -> Iterator[str]:
    """All that a reader's program might open, also where only decoding shows it."""
    for form in dict.fromkeys((text, decoded(text))):
        for found in _SCHEME.finditer(form):
            yield found[0].rstrip(f"{_EDGES}.)]}}")
        for token in tokens(_SCHEME.sub(" ", form)):
            for part in re.split(r"[=:,;*']", token.partition("/")[0].partition("?")[0]):
                bare = re.fullmatch(rf"[\W_]*({_HOST})", part) if "." in part and "@" not in part else None
                rest = token[token.index(bare[1]) :] if bare else ""
                if bare and (_SITE.search(fold(bare[1])) or re.match(r"[\w.-]+\.[a-z]{2,}[/?].", rest)):
                    yield rest


def squashed(text: str) -> str:
    """Letters and digits alone, so that no spelling hides one text inside another."""
    return re.sub(r"[\W_]+", "", decoded(text)).casefold()
