"""A two-node Ray cluster in a network namespace that has loopback and nothing else.

Ray asks cloud metadata addresses about itself, and finds its own address against a public one. So every
process that may import Ray starts through `Cluster.popen`, which checks first that there is no way out.
"""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import derail
from support.cli import TESTS, Cli, wait_until
from support.server import Server

ADDRESS = "127.0.0.1:6379"
SOURCE = Path(derail.__file__).parents[1]
_ROOT = os.name == "posix" and os.geteuid() == 0
_UNSHARE = ["unshare", "--net", *([] if _ROOT else ["--map-root-user"])]
_SEALED = """
links=$(ip -o link) && routes=$(ip -4 route && ip -6 route) || exit 97
[ -z "$(echo "$links" | grep -v '^1: lo:')$(echo "$routes" | grep -v ' dev lo ')" ] || exit 97
exec "$@"
"""
# When the tests end, however they do, it ends each process that they started in its namespace.
_HOLD = """
import contextlib, os, subprocess, sys
own = os.readlink("/proc/self/ns/net")
assert own != sys.argv[1]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
print("up", flush=True)
sys.stdin.read()
found = True
while found:
    found = False
    for pid in {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}:
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/{pid}/ns/net") == own:
                os.kill(pid, 9)
                found = True
"""
_LISTEN = """
import socket, sys
listener = socket.create_server(("127.0.0.1", 0), backlog=512)
socket.send_fds(socket.socket(fileno=int(sys.argv[1])), [b"."], [listener.fileno()])
"""


def obstacle():
    """Why there can be no cluster here, or None."""
    if missing := [name for name in ("unshare", "nsenter", "ip", "mount") if not shutil.which(name)]:
        return f"needs {', '.join(missing)} to keep Ray off the network"
    tried = subprocess.run(
        [*_UNSHARE, "--mount", "ip", "link", "set", "lo", "up"], capture_output=True, text=True
    )
    return f"the kernel refuses a network namespace: {tried.stderr.strip()}" if tried.returncode else None


def _processes():
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            yield int(folder.name), parent, os.readlink(folder / "ns/net")


def _kill(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Cluster:
    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="ray"))  # short, since it holds Unix sockets
        self.drivers, self.scratch = self.root / "drivers", self.root / "scratch"
        self.drivers.mkdir()
        self.scratch.mkdir()
        (self.root / "ray_bootstrap_config.yaml").write_text("{}\n")  # or Ray asks which cloud it is in
        (self.root / ".ray").mkdir()
        (self.root / ".ray/auth_token").write_text(secrets.token_hex(32))
        self.env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(SOURCE),
            "HOME": str(self.root),
            "RAY_TMPDIR": str(self.root),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",  # at Ray's own 15, workers starve on a busy machine
        }
        self.nodes = {}
        self._holder = subprocess.Popen(
            [*_UNSHARE, sys.executable, "-Sc", _HOLD, os.readlink("/proc/self/ns/net")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._holder.stdout.readline() == b"up\n"
        self._namespace = os.readlink(f"/proc/{self._holder.pid}/ns/net")
        assert self._namespace != os.readlink("/proc/self/ns/net")

    def popen(self, *command, env=None, **more):
        user = [] if _ROOT else ["--user", "--preserve-credentials"]
        enter = ["nsenter", "--target", str(self._holder.pid), "--net", *user, "sh", "-c", _SEALED, "sh"]
        return subprocess.Popen([*enter, *map(str, command)], env=self.env | (env or {}), **more)

    def start(self, name):
        """An empty file system covers the drivers' folders, so a node has only what it is sent."""
        role = (
            ["--head", "--port=6379", "--include-dashboard=false"]
            if name == "head"
            else [f"--address={ADDRESS}"]
        )
        ports = 20000 if name == "head" else 21000
        cover = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', self.drivers]
        ray = [
            sys.executable,
            "-m",
            "ray.scripts.scripts",
            "start",
            *role,
            "--block",
            "--disable-usage-stats",
        ]
        ray += ["--num-cpus=1", "--object-store-memory=80000000"]
        ray += [f"--min-worker-port={ports}", f"--max-worker-port={ports + 999}"]
        log = self.root / f"{name}.log"
        with log.open("w") as output:
            env = {"NODE_NAME": name, "TMPDIR": str(self.scratch), "PYTHONUNBUFFERED": "1"}
            node = self.popen(*cover, *ray, env=env, cwd=self.root, stdout=output, stderr=output)
        self.nodes[name] = node
        wait_until(lambda: node.poll() is not None or "Ray runtime started" in log.read_text())
        assert node.poll() is None, f"exit {node.returncode}\n{log.read_text()}"

    def kill(self, name):
        """All of a node's processes at once, as when its power fails."""
        node, known = self.nodes.pop(name), list(_processes())
        family = [node.pid]
        for pid in family:
            family += [child for child, parent, _ in known if parent == pid]
        _kill(family)
        node.wait()

    def command_lines(self):
        lines = []
        for pid in self._inside():
            with contextlib.suppress(OSError):
                lines.append(Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " "))
        return lines

    def _inside(self):
        return [pid for pid, _, namespace in _processes() if namespace == self._namespace]

    def server(self):
        """The scripted server, listening inside the namespace."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            maker = self.popen(sys.executable, "-Sc", _LISTEN, theirs.fileno(), pass_fds=[theirs.fileno()])
            assert maker.wait() == 0, "the namespace has a route out"
            descriptor = socket.recv_fds(ours, 1, 1)[1][0]
        server = Server()
        server.socket.close()
        server.socket = socket.socket(fileno=descriptor)
        server.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1"
        return server

    def close(self):
        self._holder.communicate()
        for node in self.nodes.values():
            node.wait()
        shutil.rmtree(self.root, ignore_errors=True)


class Inside(Cli):
    """The CLI in the cluster's namespace, and in a folder that no node can see."""

    def __init__(self, cluster):
        super().__init__(Path(tempfile.mkdtemp(dir=cluster.drivers)))
        self._cluster = cluster

    def start(self, *arguments, env=None, **popen):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = {"PYTHONPATH": f"{SOURCE}:{TESTS}", "COLUMNS": "160", **(env or {})}
        command = sys.executable, "-m", "derail", *arguments
        return self._cluster.popen(*command, env=env, cwd=self.folder, encoding="utf-8", **pipes, **popen)
