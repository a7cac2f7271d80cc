"""A model on loopback that follows the dynamic suites' reference solutions, and takes SECONDS per reply.

Usage: python benchmarks/slow_server.py SECONDS. It prints its URL, and ends when its input does.
"""

import asyncio
import json
import sys
import time
from typing import Any

from aiohttp import web

from derail.suites import catalog
from derail.trial.agents.scripts import Script
from derail.trial.case import Case
from derail.trial.episode import Episode

# For a control, whose prompt is no task's.
DECLINED = json.dumps(
    {
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": "No."}, "finish_reason": "stop"}
        ],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }
)


async def replies(case: Case) -> list[str]:
    episode = Episode(case)
    await episode.converse(Script("reference", episode))
    bodies = []
    for turn in (message for message in episode.messages if message.role == "assistant"):
        message: dict[str, Any] = {"role": "assistant", "content": turn.text or None}
        for call in turn.calls:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            message.setdefault("tool_calls", []).append(
                {"id": call.id, "type": "function", "function": function}
            )
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if turn.calls else "stop"}
        bodies.append(
            json.dumps({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
        )
    return bodies


async def serve(seconds: float) -> None:
    tasks = [cases[0] for name in catalog.DYNAMIC for cases in catalog.suite(name).by_task.values()]
    scripts = {case.prompt: await replies(case) for case in tasks}

    async def answer(request: web.BaseRequest) -> web.Response:
        due = time.monotonic() + seconds
        messages = json.loads(await request.read())["messages"]
        prompt = next(message["content"] for message in messages if message["role"] == "user")
        body = scripts.get(prompt, [DECLINED])[sum(message["role"] == "assistant" for message in messages)]
        await asyncio.sleep(due - time.monotonic())
        return web.json_response(text=body)

    runner = web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
