"""Check the address, and start the relay."""

import asyncio
import importlib.util
import os
import re
import sys

from derail.bench.run.ray.wire import LONGEST_LINE
from derail.core.errors import InputError, missing_extra

_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the whole working directory
    "RAY_NUM_REDIS_GET_RETRIES": "2",  # its 20 tries to reach the head take minutes
}


_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


async def _speaks_grpc(host: str, port: int) -> bool:
    """Ray would try any other port, such as its dashboard's, for minutes."""
    reader, writer = await asyncio.open_connection(host, port)
    try:
        if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
            return True
        writer.write(_GREETING)
        return (await reader.readexactly(4))[3] == 4  # HTTP/2 answers with its own settings
    except asyncio.IncompleteReadError:
        return False
    finally:
        writer.close()


async def _checked(address: str) -> str:
    """Only what names an existing cluster passes: given `local`, or nothing, Ray would start one."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if "://" in address:
        raise InputError(
            f"--ray {address}: Ray Client and dashboard addresses are not supported. "
            "Run derail on a node of the cluster, with the head's HOST:PORT or auto."
        )
    parts = re.fullmatch(r"(?:([\w.-]+)|\[([\da-fA-F:]+)\]):(\d{1,5})", address)
    if address != "auto" and not (parts and 0 < int(parts[3]) < 2**16):
        raise InputError(
            f"--ray {address!r} is not an address. Give the head's HOST:PORT, or auto. "
            "derail does not start a cluster: `ray start --head` does."
        )
    if importlib.util.find_spec("ray") is None:
        raise missing_extra("--ray", "ray")
    if parts:
        try:
            async with asyncio.timeout(5):
                plausible = await _speaks_grpc(parts[1] or parts[2], int(parts[3]))
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"--ray {address}: nothing answers there ({str(error) or 'timed out'}). "
                "Check the address, and that the cluster is up."
            ) from None
        if not plausible:
            raise InputError(
                f"--ray {address}: that is not Ray's head. Give the port that `ray start` printed."
            )
    return address


async def launch(address: str, concurrency: int, *, one_per_node: bool) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "derail.bench.run.ray.relay"),
        *(await _checked(address), str(concurrency), "node" if one_per_node else "cpu"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | _SETTINGS,
        limit=LONGEST_LINE,
        start_new_session=True,  # Ctrl-C is for the driver, which then ends the relay
    )
