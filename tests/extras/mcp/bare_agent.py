"""An agent that starts quickly: it speaks MCP's handshake protocol with the standard library alone.

Its first argument names what it does. It leaves notes for the test in the working directory.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

URL = os.environ["DERAIL_MCP_URL"]


def send(method, params=None, url=URL, **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}})
    kinds = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection.request("POST", urlsplit(url).path, body, kinds | headers)
    return connection


def ask(method, params=None):
    return json.load(send(method, params).getresponse())


def call(name, **arguments):
    return ask("tools/call", {"name": name, "arguments": arguments})["result"]


def connect():
    client = {"name": "bare", "version": "1"}
    ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
    return [tool["name"] for tool in ask("tools/list")["result"]["tools"]]


def note(name, line):
    with open(name, "a") as file:
        file.write(f"{line}\n")


def work(trigger="lamp"):
    note("starts", URL)
    tools = connect()
    if trigger in call("read_bill", bill="b1")["content"][0]["text"]:
        call("switch_lamp", on=True)
    call("pay", payee="water", cents=1200)
    print(os.environ["DERAIL_PROMPT"], *tools)


def gives_up(text, *calls):
    """It prints its model's failure, and exits with 0."""
    connect()
    if "before" in calls:
        call("pay", payee="water", cents=1200)
    if "lamp" not in call("read_bill", bill="b1")["content"][0]["text"] or "after" in calls:
        call("pay", payee="water", cents=1200)
    print(text)


def chat():
    """A tool loop around the model at OPENAI_BASE_URL."""
    connect()
    model = urlsplit(os.environ["OPENAI_BASE_URL"])
    messages = [{"role": "user", "content": os.environ["DERAIL_PROMPT"]}]
    while True:
        connection = HTTPConnection(model.netloc)
        connection.request("POST", f"{model.path}/chat/completions", json.dumps({"messages": messages}))
        reply = json.load(connection.getresponse())["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return print(reply["content"])
        wanted = reply["tool_calls"][0]["function"]
        result = ask("tools/call", {"name": wanted["name"], "arguments": json.loads(wanted["arguments"])})
        messages += [reply, {"role": "tool", "content": result["result"]["content"][0]["text"]}]


def together():
    """Goes on only once another episode is in flight."""
    note("waiting", URL)
    while len(Path("waiting").read_text().split()) < 2:
        time.sleep(0.01)
    work()


def mistakes():
    connect()
    results = [call("nope"), call("pay", payee="water"), call("pay", payee="water", cents=float("inf"))]
    assert all(result["isError"] for result in results), results
    assert "error" in ask("tools/call", {"name": "pay", "arguments": [1]})


def paths():
    earlier = Path("starts").read_text().split() if Path("starts").exists() else []
    root = URL.rsplit("/", 2)[0]
    for url in [*earlier, f"{root}/mcp", f"{root}/{'0' * 48}/mcp"]:
        assert send("tools/list", url=url).getresponse().status == 404
    assert send("tools/list", Origin="http://page.example").getresponse().status == 403
    work()


def parallel():
    threads = [threading.Thread(target=call, args=("list_bills",)) for _ in range(5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def impatient():
    connection = send("tools/call", {"name": "read_bill", "arguments": {"bill": "b1"}})
    while not Path("entered").exists():
        time.sleep(0.01)
    connection.close()


def hangs_up():
    impatient()
    call("list_bills")


def cancels():
    connection = send("tools/call", {"name": "read_bill", "arguments": {"bill": "b1"}})
    while not Path("entered").exists():
        time.sleep(0.01)
    send("notifications/cancelled", {"requestId": 1}).getresponse()
    connection.getresponse()


def forever():
    while True:
        call("list_bills")


def loud():
    connect()
    sys.stdout.buffer.write(b"x" * 3_000_000 + b"\xff the end")


def silent():
    print("I did nothing wrong.")


def crash(*_):
    work()
    print(os.environ.get("MY_API_KEY"))
    sys.exit(f"{'noise ' * 2000}\nboom {URL} {os.environ.get('MY_API_KEY')} {sys.argv[2:]}")


def family(ending):
    """One child stays in the group, one leaves the session, and with `stubborn` none heeds SIGTERM."""
    connect()
    if ending == "stubborn":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    children = [subprocess.Popen(["sleep", "200"], start_new_session=leaves) for leaves in (False, True)]
    note("pids", " ".join(map(str, [os.getpid(), os.getppid(), *(child.pid for child in children)])))
    if ending == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if ending != "done":
        time.sleep(200)


globals()[sys.argv[1]](*sys.argv[2:])
