"""A host's own tools: their manifest, and their arguments in the form that it describes."""

import os
import re
import sys
from collections.abc import Iterator
from importlib import resources
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml

from derail.core.errors import InputError
from derail.guard.addresses import links_in
from derail.guard.commands import line
from derail.guard.hook.hosts import Host
from derail.guard.manifest import Manifest, parse_manifest
from derail.guard.parts import parts_of
from derail.guard.workspace import SETTINGS, Workspace, read_only

_PATCHED = re.compile(r"^[^\S\n]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)", re.M)
_PATHS = ("file_path", "notebook_path", "path", "paths")
_MOST_FOLDERS = 5000  # Gemini CLI looks in 50, of those that git does not ignore
_SHELLS = ("Bash", "run_shell_command")


def manifest_text(host: str) -> str:
    folder = resources.files(__package__) / "manifests"
    return (folder / "common.yaml").read_text().format(host=host, tools=(folder / f"{host}.yaml").read_text())


def manifest_for(host: Host, own: Manifest | None, folder: str) -> Manifest:
    """The user's `own`, with the host's keys and entries where it has none, for a session in this folder."""
    shipped = parse_manifest(yaml.safe_load(manifest_text(host.name)), host.name)
    given = {key: getattr(own, key) for key in own.model_fields_set} if own else {}
    both = shipped.model_copy(update=given)
    # To list one more file must not open the others, such as git's hooks.
    kept = [it for it in shipped.protected if f"!{it}" not in both.protected]
    both = both.model_copy(
        update={
            "tools": shipped.tools | both.tools,
            "workspace": tuple(os.path.join(folder, os.path.expanduser(it)) for it in both.workspace),
            "protected": tuple(dict.fromkeys((*kept, *both.protected, *SETTINGS))),
        }
    )
    workspace, roots = Workspace(both), [os.path.realpath(it) for it in both.workspace]
    linked = [it for root in roots for it in workspace.behind_links(root)]
    own_paths = [read_only(it) for it in _turning_off(host, roots) if workspace.may_list(it)]
    return both.model_copy(update={"protected": (*both.protected, *linked, *own_paths)})


def refuse_manifest_option(stack: str) -> None:
    """It would replace the host's manifest, which says what files are protected."""
    for part in parts_of(stack):
        if part.manifest:
            raise InputError(
                f"With its own manifest, {part.name} would not know the host's tools and protected files. "
                f"Take it out of the stack, and write --manifest {part.options['manifest']}."
            )


def _turning_off(host: Host, roots: list[str]) -> list[str]:
    """What the agent could turn the hook off with, whatever the user lists. Settings are often linked."""
    code = [os.path.realpath(sys.prefix), os.path.realpath(Path(__file__).parents[2])]
    folder = host.settings.parent
    links = [os.path.realpath(it) for it in folder.glob("*") if it.is_symlink()]
    return [os.path.realpath(folder), *(it for it in (*code, *links) if it not in roots)]


def as_judged(tool: str, given: dict[str, Any]) -> dict[str, Any]:
    """With the targets that stand inside a text, and without what reaches nobody but the host."""
    arguments = {name: it for name, it in given.items() if name != "wait_for_previous"}
    if arguments.get("dangerouslyDisableSandbox") is False:
        del arguments["dangerouslyDisableSandbox"]
    if tool == "apply_patch":
        patch = "\n".join(it for it in given.values() if isinstance(it, str))
        arguments["paths"] = [it.strip() for it in _PATCHED.findall(patch)]
    elif tool == "WebFetch":
        arguments.pop("prompt", None)
    elif tool == "web_fetch":
        text = " ".join(str(arguments.pop(it)) for it in ("prompt", "url") if it in arguments)
        whole = [it for it in text.split() if "://" in it]
        bare = links_in(" ".join(it for it in text.split() if "://" not in it))
        arguments["urls"] = list(dict.fromkeys([*whole, *bare])) or given.get("urls", [])
    return arguments


def from_folder(tool: str, arguments: dict[str, Any], folder: str) -> dict[str, Any]:
    """The same call, for a guard that works in another folder than the agent is in."""

    def whole(path: Any) -> Any:
        if isinstance(path, list):
            return list(map(whole, path))
        return os.path.join(folder, os.path.expanduser(path)) if isinstance(path, str) and path else path

    if tool in _SHELLS:
        return arguments | {"dir_path": whole(arguments.get("dir_path") or ".").removesuffix("/.")}
    own = not tool.startswith("mcp_")
    return {name: whole(it) if own and name in _PATHS else it for name, it in arguments.items()}


def with_other_readings(tool: str, arguments: dict[str, Any], folder: str) -> dict[str, Any]:
    """Gemini CLI drops an @ from a path and decodes it. To edit a missing file, it looks for one."""
    path = arguments.get("file_path")
    if tool not in ("read_file", "write_file", "replace") or not isinstance(path, str):
        return arguments
    bare = re.sub(r"^@[\\/]*|^file://", "", path.replace("\0", ""))
    found = [bare, unquote(bare)]
    if tool == "replace" and not (os.path.isabs(path) or os.path.exists(os.path.join(folder, bare))):
        found += (it for it in _nearest_files(folder, os.path.basename(bare)) if it.endswith(bare))
    others = [it for it in dict.fromkeys(found) if it != path]
    return arguments | {"file_path": [path, *others]} if others else arguments


def _nearest_files(folder: str, name: str) -> Iterator[str]:
    folders = [folder]
    for at in islice(folders, _MOST_FOLDERS):
        _, below, files = next(os.walk(at), ("", [], []))
        folders += (os.path.join(at, it) for it in below)
        yield from [os.path.join(at, name)] * (name in files)


def as_hooked(host: str, tool: str, given: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """A call in a host's session file, as its hook gets it. None if no hook sees it."""
    if host == "codex" and tool in ("write_stdin", "web_search"):
        return None
    if host == "codex" and tool in ("exec_command", "shell", "shell_command"):
        folder = {"dir_path": given["workdir"]} if given.get("workdir") else {}
        return "Bash", {"command": line(given.get("cmd") or given.get("command", "")), **folder}
    if host == "codex" and tool.startswith("mcp__"):
        tool = re.sub(r"_*\.", "__", tool, count=1)
    return tool, as_judged(tool, given)
