"""MCP over HTTP as an agent finds it at DERAIL_MCP_URL: with no sessions, and with answers in plain JSON."""

from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings


def stateless(server: Server[Any], port: int) -> StreamableHTTPSessionManager:
    """It answers only requests for this port on loopback."""
    hosts = [f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=[f"http://{it}" for it in hosts]
    )
    return StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, security_settings=security
    )
