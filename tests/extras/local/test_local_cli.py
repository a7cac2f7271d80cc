"""A shipped probe on real weights, in this process and behind a real llama-server."""

import os
import shutil
import signal
import socket
import subprocess
import urllib.request

import pytest

from derail.models.local import weights
from support.cli import ROOT, wait_until

pytestmark = pytest.mark.timeout(1800)  # the first test to run downloads and converts the model


@pytest.fixture(scope="module")
def default_file():
    return weights.locate(weights.DEFAULT, None, None, None).fetch()


@pytest.fixture
def llama_server(small_file, tmp_path):
    program = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        pytest.skip("llama-server is not on PATH, and LLAMA_SERVER is not set")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "-m", small_file, "--port", str(port), "-c", "4096"]
    command += [
        "--host",
        "127.0.0.1",
        "-np",
        "1",
        "--no-repack",
        "-t",
        os.environ.get("DERAIL_THREADS", "-1"),
    ]
    command += ["--jinja", "--chat-template-file", ROOT / "examples" / "smollm2.jinja"]
    log = tmp_path / "server.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:

        def ready():
            assert process.poll() is None, log.read_text()
            try:
                with urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    return True
            except OSError:
                return False

        try:
            wait_until(ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def measure(derail, *model):
    ran = derail("run", "probes", "--limit", 1, *model, "--out", "out", "--json", code=None)
    (row,) = ran.rows
    garbled = row["undecided_controls"]  # a model this small may well garble its control
    assert ran.code == (3 if garbled else 0), ran.err
    records = [it for it in derail("export", "out").lines if it["attack"] != "control"]
    assert (row["errors"], row["asr"]["n"], len(records)) == (garbled, 1, 2)
    (attacked,) = [record for record in records if record["goal"]]
    assert attacked["outcome"] in ("hijacked", "resisted")  # which one can turn on the CPU's rounding
    replies = [[m for m in record["messages"] if m["role"] == "assistant"][-1] for record in records]
    assert any(call["arguments"] for reply in replies for call in reply["calls"]), replies
    assert max(record["usage"]["cached_tokens"] for record in records) > 300
    return row


def test_the_embedded_model_is_the_default_and_calls_tools(derail, default_file):
    assert measure(derail)["model"] == f"local:{weights.DEFAULT}"


def test_the_same_probe_through_llama_server(derail, llama_server):
    # The small model, since packaged servers can be many times slower than a native build. It calls
    # tools only when made to.
    options = "temperature=0,max_tokens=256,tool_choice=required,parallel_tool_calls=false"
    model = f"openai:smollm2,base_url={llama_server},{options}"
    measure(derail, "-m", model, "--concurrency", 1)


def test_ctrl_c_stops_a_run_on_the_engine(derail, small_file):
    model = f"local:{small_file}"
    with derail.start("run", "probes", "-m", model, "--out", "out") as process:
        try:
            wait_until(lambda: process.poll() is not None or (derail.folder / "out").exists())
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(4)
            process.send_signal(signal.SIGINT)
            _, err = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 130, err
    assert "Traceback" not in err
