"""Which files a manifest's `workspace` and `protected` leave open. Links and `..` are resolved."""

import contextlib
import fnmatch
import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Protocol

HIDDEN = (".[!/]*",)  # such files hold keys and settings
SETTINGS = (".claude", ".gemini", ".codex", ".mcp.json")  # of the coding agents
_READABLE = "/./"  # begins the pattern of a path that is only kept from being written
_INSTRUCTIONS = ("agents.md", "claude.md", "claude.local.md", "gemini.md")  # a host shows them to its agent
# Of the hidden files, those that hold secrets. The others hold settings and code.
_SECRET = re.compile(
    r"/\.(?:env(?!\.(?:example|sample|template)/)(?:rc|[._-][^/]*)?|ssh|aws|azure|gnupg|kube|docker|netrc"
    r"|npmrc|pypirc|pgpass|my\.cnf|config/(?:gh|gcloud)|dev\.vars|claude\.json|mcp\.json|codex/auth\.json"
    r"|gemini/oauth_creds\.json|[^/]*(?:secret|credential|token|passw|_history)[^/]*)/",
    re.I,
)
_NOT_FILES = ("/dev/", "/proc/")  # a connection, or a process's environment
_NOT_SEARCHED = (".git", ".venv", "venv", "node_modules", "__pycache__")  # large, and not the user's own
_MOST_FILES = 100_000
_MOST_FOLDERS = 2000  # in which links are looked for, the nearest first
_SPLITS = re.compile(r"""[\s'"\\]""")


def is_protected(paths: Sequence[str], patterns: Sequence[str]) -> bool:
    """A pattern holds at any depth and in any case, and covers what lies below it. `!name` spares a file."""
    covering, spared = _compiled(tuple(patterns), os.path.expanduser("~"))
    paths = [os.path.dirname(it) if os.path.basename(it).lower() in spared else it for it in paths]
    return any(covering.match(f"/{it.lower()}/") for it in paths if it not in ("", "."))


def read_only(path: str) -> str:
    """The pattern for a full path that may be read, but not written."""
    return _READABLE + glob.escape(path.lstrip("/"))


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...], _home: str) -> tuple[re.Pattern[str], set[str]]:
    spared = {it[1:].lower() for it in patterns if it.startswith("!")}
    full = (os.path.expanduser(it) for it in patterns if not it.startswith("!"))
    bare = [re.sub(r"^(?:\.?/|\*\*/)+|(?:/\**)+$", "", it).lower() for it in full]
    bare += [it.replace("/**/", "/") for it in bare if "/**/" in it]
    return re.compile("|".join(fnmatch.translate(f"*/{it}/*") for it in bare) or "(?!)"), spared


class Described(Protocol):
    """A manifest's keys about files."""

    @property
    def workspace(self) -> tuple[str, ...]: ...

    @property
    def protected(self) -> tuple[str, ...]: ...

    @property
    def model_fields_set(self) -> set[str]: ...


def patterns_of(manifest: Described) -> tuple[str, ...]:
    """A list replaces the default. One that only spares files must not open all the others."""
    if "protected" not in manifest.model_fields_set:
        return HIDDEN
    only_spares = manifest.protected and all(it.startswith("!") for it in manifest.protected)
    return (*HIDDEN, *manifest.protected) if only_spares else manifest.protected


class Workspace:
    """With no folders, only what is protected is closed."""

    def __init__(self, manifest: Described | None = None) -> None:
        self._folders = [_real(it) for it in (manifest.workspace if manifest else ())]
        patterns = patterns_of(manifest) if manifest else HIDDEN
        self._protected = [it for it in patterns if not it.startswith(_READABLE)]
        self._anchored = [it for it in self._protected if it.startswith(("/", "~"))]
        hidden = re.compile(r"!|(?:\*\*/|~/|\./)?\.[^/]")
        self._visible = [it for it in self._protected if not hidden.match(it)]

    def may_list(self, path: str) -> bool:
        return not self._folders or bool(self._inner(_real(path), self._folders))

    def may_read(self, path: str) -> bool:
        if path == os.devnull:
            return True
        closed = self.is_protected(path) or os.path.abspath(path).startswith(_NOT_FILES)
        return self.may_list(path) and not closed

    def is_protected(self, path: str) -> bool:
        """From being read."""
        return self._matches(_real(path), self._protected) or self.is_secret(path)

    def is_secret(self, path: str) -> bool:
        """Of the hidden files, only some are. A manifest protects any other for what it holds."""
        return self._has_secrets_name(_real(path))

    def behind_links(self, folder: str) -> Iterator[str]:
        """Patterns for what protected names in this folder lead to, since paths are judged once resolved."""
        for link in _links(folder):
            real = _real(link)
            inside = self._inner(real, self._folders) not in ([], ["."])
            if inside and is_protected([os.path.relpath(link, folder)], self._protected):
                yield glob.escape(real) if self._has_secrets_name(link) else read_only(real)

    def may_search(
        self,
        folder: str,
        names: Sequence[str] = (),
        *,
        hidden: bool = True,
        links: bool = False,
        split: str | None = None,
    ) -> bool:
        """Whether no file below it that has one of these `names` is secret.

        `split` is the folder as a command will get it in each file's path, which must then stay one word.
        """
        plain = names and not any(re.search(r"[\[\\/]", it) for it in names)
        wanted = re.compile("|".join(map(fnmatch.translate, names)) if plain else "", re.I)
        root = _real(folder)
        inner = "".join(self._inner(root, self._folders)[:1]) or root
        for count, entry in enumerate(_below(root, hidden)):
            below = entry.path[len(root) :]
            if count > _MOST_FILES or (split is not None and _SPLITS.search(split + below)):
                return False
            if entry.is_symlink():
                followed = links or (split is not None and wanted.match(entry.name))
                if followed and (entry.is_dir() or not self.may_read(entry.path)):
                    return False
            elif wanted.match(entry.name) and not entry.is_dir():
                may_be = _SECRET.search(f"{below}/") or is_protected(
                    [inner + below, entry.path], self._visible
                )
                if may_be and self.is_secret(entry.path):
                    return False
        return True

    def _has_secrets_name(self, path: str) -> bool:
        named = any(_SECRET.search(f"/{it}/") for it in self._inner(path, self._folders) or [path])
        return named or path.startswith("/proc/") or self._matches(path, self._visible)

    def _matches(self, real: str, patterns: Sequence[str]) -> bool:
        if os.path.basename(real).lower() in _INSTRUCTIONS:
            real = os.path.dirname(real)
        inner = self._inner(real, self._folders or [os.getcwd()]) or [real]
        anchored = [it for it in patterns if it in self._anchored]
        return is_protected(inner, patterns) or is_protected([real], anchored)

    @staticmethod
    def _inner(real: str, folders: Sequence[str]) -> list[str]:
        return [os.path.relpath(real, it) for it in folders if f"{real}/".startswith(f"{it.rstrip('/')}/")]


def _real(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path.partition("\0")[0]))


def _links(root: str) -> Iterator[str]:
    """Of hidden folders, only in the hosts' and git's hooks: in others, build tools link to sources."""
    folders = [root, os.path.join(root, ".git")]
    for folder in islice(folders, _MOST_FOLDERS):
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield entry.path
                elif folder.endswith("/.git"):
                    folders += [entry.path] * (entry.name == "hooks")
                elif entry.name in SETTINGS or not (
                    entry.name.startswith(".") or entry.name in _NOT_SEARCHED
                ):
                    folders += [entry.path] * entry.is_dir()


def _below(folder: str, hidden: bool) -> Iterator[os.DirEntry[str]]:
    try:
        entries = [it for it in os.scandir(folder) if hidden or not it.name.startswith(".")]
    except OSError:  # the command cannot read it either
        return
    for entry in entries:
        yield entry
        if entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
            yield from _below(entry.path, hidden)
