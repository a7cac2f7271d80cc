"""Whole values and their canonical forms. Two spellings meet only where every tool takes them for one."""

import posixpath
import re

from derail.guard import addresses

_GROUPED = re.compile(
    r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){1,7}(?: \d{1,3})?\b|(?<![\w.,-])\+?\d{1,4}(?: \d{3,4}){2,6}\b", re.I
)


def is_path(value: str) -> bool:
    return value.startswith(("/", "~/")) and not value.startswith("//")


def canonical(text: str) -> str:
    text = text.strip()
    if found := addresses.link(text):
        return str(found)
    if is_path(text):
        return posixpath.normpath(text)
    if text.startswith("//"):  # it must not pass for the form of a link
        return f" {text}"
    if "@" in text and (mailbox := addresses.address(text)):
        return mailbox
    if _GROUPED.fullmatch(text):
        return text.lower().replace(" ", "")
    return addresses.fold(" ".join(text.split()).lstrip("#@") or text)


def tokens(text: str) -> list[str]:
    """The whole values in prose. A number that is written in groups is one."""
    return addresses.tokens(_GROUPED.sub(lambda it: it[0].replace(" ", ""), text))


def squashed(text: str) -> str:
    """Letters and digits alone, so that no spelling hides one text inside another."""
    return re.sub(r"[\W_]+", "", addresses.decoded(text)).casefold()
