import difflib
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from derail.core.errors import InputError, unknown, warn, writing
from derail.guard.hook import HOST_NAMES, SECONDS, front

_USAGE = "Write derail hook HOST, derail hook install HOST or derail hook manifest HOST."
_STACK = "One stack: defenses joined by +. Required to judge or install."


def command(
    words: Annotated[
        list[str],
        Argument(metavar="[install|manifest] HOST", help="One of claude-code, gemini-cli and codex."),
    ],
    defense: Annotated[list[str] | None, Option("--defense", "-d", metavar="STACK", help=_STACK)] = None,
    manifest: Annotated[
        Path | None, Option(metavar="FILE", help="Keys and entries in place of the host's.")
    ] = None,
    monitor: Annotated[
        bool, Option("--monitor", help="Let all through, and log what would not pass.")
    ] = False,
    log: Annotated[Path | None, Option(metavar="FILE", help="Append each decision, as JSON lines.")] = None,
    no_log_content: Annotated[
        bool, Option("--no-log-content", help="Log no requests, arguments, results or reasons.")
    ] = False,
    state: Annotated[
        Path | None, Option(metavar="DIR", help="Where sessions are kept. Default: your state folder.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", "-m", metavar="MODEL", help="For defenses that name no model.")
    ] = None,
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help=f"An event that takes longer blocks. Default: {SECONDS}."),
    ] = None,
    settings: Annotated[
        Path | None, Option(metavar="FILE", help="install: the host's settings. Default: your user's.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="install: only show the change.")] = False,
    undo: Annotated[bool, Option("--undo", help="install: take the hook out again.")] = False,
) -> None:
    """Guard a coding agent, as its hook.

    With HOST alone, it judges one event on standard input. `install` adds that to the host's settings, and
    `manifest` prints the manifest of the host's tools. See docs/coding-agents.md.
    """
    *action, host = words
    if action not in ([], ["install"], ["manifest"]) or host in ("install", "manifest"):
        raise InputError(_USAGE)
    if host not in HOST_NAMES:
        raise unknown("host", host, HOST_NAMES)
    if action == ["manifest"]:
        from derail.guard.hook.tools import manifest_text

        print(manifest_text(host), end="")
        return
    flags = [word for it in defense or () for word in ("-d", it)]
    for name, path in (("--manifest", manifest), ("--log", log), ("--state", state)):
        flags += [name, str(path.expanduser().absolute())] if path else []
    flags += ["--model", model] if model else []
    flags += [] if timeout is None else ["--timeout", f"{timeout:g}"]
    flags += ["--monitor"] * monitor + ["--no-log-content"] * no_log_content
    if not action:
        raise Exit(front.main(host, flags))
    _install(host, None if undo else flags, settings, dry_run)


def _install(name: str, flags: list[str] | None, path: Path | None, dry_run: bool) -> None:
    """With no `flags`, it takes the hook out."""
    from derail.guard.hook import settings
    from derail.guard.hook.hosts import HOSTS

    host = HOSTS[name]
    path = Path(os.path.realpath((path or host.settings).expanduser()))
    hooks = _checked_hooks(name, flags) if flags is not None else None
    try:
        old = path.read_bytes().decode() if path.exists() else ""
        text = old if old.strip() else settings.BLANK
        new = settings.with_hooks(text, host, hooks) if hooks else settings.without_hooks(text, host)
        now = settings.parsed(new)
    except (InputError, OSError, UnicodeError) as error:
        raise InputError(
            f"{path}: {error}. Nothing was changed. Fix it, or name another with --settings."
        ) from None
    if new == text:
        print(f"{path} has {'this' if hooks else 'no'} hook of derail's. Nothing was changed.")
        return
    print(
        *difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=0, lineterm=""),
        sep="\n",
    )
    if dry_run:
        print("Nothing was changed.")
        return
    with writing(path, "Name another file with --settings."):
        _replace(path, None if new == settings.BLANK else new)
    if not hooks:
        print(f"Took the hook out of {path}.")
        return
    print(f"Added the hook to {path}. {host.next_step}\nTo undo it, repeat this command with --undo.")
    if now.get("disableAllHooks") or (now.get("hooksConfig") or {}).get("enabled") is False:
        warn(f"{path} turns all hooks off, so nothing is guarded until you turn them on.")


def _checked_hooks(name: str, flags: list[str]) -> dict[str, object]:
    """A hook that cannot start would block every call."""
    from derail.guard.deploy import Guard
    from derail.guard.hook.hosts import HOSTS
    from derail.guard.hook.settings import hooks_for
    from derail.guard.hook.tools import refuse_manifest_option
    from derail.guard.parts import parts_of

    try:
        options = front.options_of(flags)
    except front.Refusal as error:
        raise InputError(str(error)) from None
    refuse_manifest_option(options["defense"])
    log, model, manifest, state = map(options.get, ("log", "model", "manifest", "state"))
    Guard(options["defense"], log=log, model=model, manifest=manifest, state=state)
    for file in (it for part in parts_of(options["defense"]) for it in part.files if not it.is_absolute()):
        raise InputError(
            f"The hook will run in other folders. In the stack, write {file} as {file.absolute()}."
        )
    if options["monitor"] and "log" not in options:
        warn("--monitor lets every call through, and with no --log FILE nothing is recorded.")
    return hooks_for(HOSTS[name], flags, options["timeout"], monitor=options["monitor"])


def _replace(path: Path, text: str | None) -> None:
    """All at once, since the host may read it at any time."""
    if text is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(0o600)
    draft.write_bytes(text.encode())
    if path.exists():
        draft.chmod(path.stat().st_mode)
    draft.replace(path)
