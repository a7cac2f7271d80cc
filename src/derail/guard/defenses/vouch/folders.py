"""Whether a path lies in the workspace, or in a folder that the user named."""

import os
import re

from derail.guard.defenses.vouch import values
from derail.guard.defenses.vouch.arguments import Target
from derail.guard.defenses.vouch.grants import Grant
from derail.guard.drafting.words import FILES, name_words
from derail.guard.manifest import Manifest
from derail.guard.workspace import HIDDEN, is_protected, patterns_of


def takes_a_path(argument: str) -> bool:
    """Any word is a relative path, so the argument must be called one."""
    return not (FILES | {"source", "destination", "cwd", "workdir"}).isdisjoint(name_words(argument))


def is_in_folder(target: Target, grant: Grant, manifest: Manifest) -> bool:
    path = target.value
    if (
        not takes_a_path(target.argument)
        or len(path) > 4096
        or re.search(r"[^\w ./~@+()\[\]-]| [-/]|^[- ]|[\w][. ]+(?:/|$)", path)
    ):
        return False
    places = (it for text in grant.names for it in re.findall(r"(?:^|\b(?:to|in|into|under) )(\S+)", text))
    named = (it for place in places for it in values.offered(place, frozenset()) if values.is_path(it))
    real = _real(path)
    for folder in (it for it in named if it != "/" and ".." not in path and _is_under(real, _real(it))):
        if not is_protected([os.path.relpath(real, _real(folder))], HIDDEN):
            return not is_protected([real, path], manifest.protected)
    inner = [os.path.relpath(real, it) for it in map(_real, manifest.workspace) if _is_under(f"{real}/", it)]
    patterns = patterns_of(manifest)
    anchored = [it for it in patterns if it.startswith(("/", "~"))]
    return bool(inner) and not (is_protected(inner, patterns) or is_protected([real], anchored))


def _real(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(f"{folder.rstrip('/')}/")
