"""What passes between an SDK and its server: each request is checked, and each answer is bounded."""

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import httpx2

from derail.models.failures import Failure
from derail.models.hosted import MAX_REPLY_BYTES, check_size
from derail.models.native.effort import check_effort

PATIENCE = 24 * 3600  # the runner has the real time-out
_MAX_STREAM_BYTES = 4 * MAX_REPLY_BYTES  # a stream wraps every few words in an event


def client(options: Mapping[str, Any]) -> httpx2.AsyncClient:
    """For the SDKs that take one."""

    async def check(request: httpx2.Request) -> None:
        if request.method == "POST":
            check_effort(options, await request.aread())

    return httpx2.AsyncClient(
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=256),
        timeout=httpx2.Timeout(PATIENCE, connect=30),
        event_hooks={"request": [check], "response": [_bound, _refuse_pages]},
    )


async def _bound(response: httpx2.Response) -> None:
    most = (
        _MAX_STREAM_BYTES if "event-stream" in response.headers.get("content-type", "") else MAX_REPLY_BYTES
    )
    unbounded = response.aiter_bytes

    async def bounded(chunk_size: int | None = None) -> AsyncGenerator[bytes, None]:
        size = 0
        async for chunk in unbounded(chunk_size):
            check_size(size := size + len(chunk), most)
            yield chunk

    # Every way to read a body goes through this, and unlike `stream` it gives the bytes decompressed.
    response.aiter_bytes = bounded  # type: ignore[method-assign]


async def _refuse_pages(response: httpx2.Response) -> None:
    if 300 <= response.status_code < 400 or "html" in response.headers.get("content-type", ""):
        await response.aread()
        raise Failure(response.status_code, response.text, response.headers)


def bedrock_sender(options: Mapping[str, Any], bedrock: Any) -> Callable[..., Any]:
    """A handler for boto3's `before-send`. Left to itself, boto3 reads an answer of any size."""

    def send(request: Any, **event: Any) -> Any:
        check_effort(options, request.body)
        if request.stream_output:
            return None
        request.stream_output = True
        response = bedrock._endpoint.http_session.send(request)
        raw = response.raw

        def stream() -> Iterator[bytes]:
            size = 0
            with raw:
                for chunk in raw.stream():
                    check_size(size := size + len(chunk))
                    yield chunk

        response.raw = SimpleNamespace(stream=stream)
        _ = response.content  # read here, where boto3 sorts a broken connection from other failures
        return response

    return send
