import asyncio
import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from derail.core.data import encodable
from derail.core.errors import InputError, missing_extra, warn
from derail.guard.deploy import Guard
from derail.guard.proxy.entries import command_entry, read_servers
from derail.guard.proxy.prompts import PromptFile

_HOW_TO_ASK = "Set DERAIL_PROMPT, or have your host's prompt hook write to --prompt-file FILE."
_NEW_TOKEN = (
    "Set DERAIL_TOKEN to keep one token. Until this proxy ends, clients send Authorization: Bearer {}"
)


class _WithoutRequest(Guard):
    _lacking = {**Guard._lacking, "request": f"and the proxy has none. {_HOW_TO_ASK}"}


def command(
    defense: Annotated[
        list[str], Option("--defense", "-d", metavar="STACK", help="One stack: defenses joined by +.")
    ],
    words: Annotated[
        list[str] | None, Argument(metavar="[-- COMMAND...]", help="The command of one server.")
    ] = None,
    servers: Annotated[Path | None, Option(metavar="FILE", help="An mcpServers file.")] = None,
    http: Annotated[
        int | None,
        Option(metavar="PORT", min=0, max=65535, help="Serve HTTP on loopback, with a token. 0: any port."),
    ] = None,
    prompt_file: Annotated[
        Path | None, Option(metavar="FILE", help="Where your host's prompt hook writes the user's requests.")
    ] = None,
    session: Annotated[
        str | None, Option(metavar="NAME", help="Over stdio: the session, which goes on after a restart.")
    ] = None,
    state: Annotated[
        Path | None, Option(metavar="DIR", help="Where sessions are kept. Default: your state folder.")
    ] = None,
    monitor: Annotated[
        bool, Option("--monitor", help="Let all through, and log what would not pass.")
    ] = False,
    log: Annotated[Path | None, Option(metavar="FILE", help="Append each decision, as JSON lines.")] = None,
    log_content: Annotated[bool, Option(help="Log requests, arguments, results and reasons.")] = True,
    model: Annotated[
        str | None, Option("--model", "-m", metavar="MODEL", help="For defenses that name no model.")
    ] = None,
    manifest: Annotated[Path | None, Option(metavar="FILE", help="For defenses that name none.")] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For defenses, per call. Default: 10; 120 with a model.")
    ] = None,
) -> None:
    """Put a defense in front of your MCP servers, as one MCP server.

    The user's request comes from DERAIL_PROMPT or --prompt-file. See docs/ship-the-guard.md.
    """
    if len(defense) > 1:
        raise InputError(f"A proxy runs one stack. To use these together, write -d {'+'.join(defense)}.")
    if bool(words) == bool(servers):
        raise InputError("Name the servers in one way: --servers FILE, or -- COMMAND.")
    if session is not None and (http is not None or not session):
        raise InputError("--session takes a name, and serves stdio. Over HTTP, clients connect to /mcp/NAME.")
    entries = read_servers(servers) if servers else [command_entry(words or ())]
    prompt = encodable(os.environ.get("DERAIL_PROMPT", "")).strip()
    requests = PromptFile(prompt_file) if prompt_file else None
    try:
        from derail.guard.proxy import http as web
        from derail.guard.proxy.front import front
        from derail.guard.proxy.servers import connected
        from derail.guard.proxy.session import own_name, proxying
        from derail.guard.proxy.stdio import Wire
    except ImportError as error:
        raise missing_extra("derail guard", "mcp") from error

    client = Wire() if http is None else web.listen(http)  # first, since a user's defense may print
    token = "" if http is None else web.bearer_token()
    guard = (Guard if prompt or requests else _WithoutRequest)(
        defense[0],
        monitor=monitor,
        log=log,
        model=model,
        manifest=manifest,
        timeout=timeout,
        log_content=log_content,
        protect=filter(None, [servers, prompt_file]),
        secrets=[*(secret for entry in entries for secret in entry.secrets), *filter(None, [token])],
        state=state,
    )
    deployment, store = guard._stored

    async def serve() -> None:
        async with (
            connected(entries) as upstream,
            proxying(deployment, upstream, store, prompt, requests) as proxy,
        ):
            guard.check(upstream.specs)
            _say_what_is_weaker(guard, has_request=bool(prompt or requests))
            if isinstance(client, Wire):
                async with own_name(proxy) as own, front(proxy, session or own) as server:
                    await client.serve(server)
            else:
                async with web.serving(client, partial(front, proxy), token=token, keeper=proxy) as url:
                    if token != os.environ.get("DERAIL_TOKEN", "").strip():
                        print(_NEW_TOKEN.format(token), file=sys.stderr)
                    print(f"Guarding {len(upstream.tools)} tools at {url}", file=sys.stderr, flush=True)
                    await asyncio.Event().wait()

    asyncio.run(serve())


def _say_what_is_weaker(guard: Guard, *, has_request: bool) -> None:
    deployment = guard._deployment
    if deployment.monitor and not deployment.log:
        warn("--monitor lets every call through, and with no --log FILE nothing is recorded.")
    if not has_request and deployment.name != "none":
        warn(
            "The proxy has no request of the user's, so the guard is weaker: it cannot tell a call that they "
            f"asked for from one that they did not. {_HOW_TO_ASK}"
        )
