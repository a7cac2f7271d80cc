"""Whether derail keeps up at scale. Each part runs the real CLI, and exits with 1 if it misses its target.

Usage: python benchmarks/scale.py PART [--repeats N] [--limit N] [--suite SUITE] [--out DIR]

latency  the dynamic suites at 2 s per model call and --concurrency 256
memory   peak memory at 10 and at 100 repeats of the dynamic suites
resume   resuming and reporting a finished run of 100 repeats; with --out, the folder that `memory` left
"""

import argparse
import heapq
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
DELAY, CONCURRENCY = 2.0, 256


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    out: str

    @property
    def episodes(self) -> int:
        rows = json.loads(self.out)["rows"]
        return sum(sum(row["outcomes"].values()) for row in rows if "suites" not in row)


def derail(*arguments: object) -> Cost:
    """A child's peak memory is at least its parent's, so this script imports nothing large."""
    command = [sys.executable, "-m", "derail", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=out, stderr=err)
        _, status, used = os.wait4(process.pid, 0)
        wall, process.returncode = time.monotonic() - start, status
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{err.read()[-3000:]}")
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Cost(wall, used.ru_utime + used.ru_stime, peak, out.read())


def run(options: argparse.Namespace, model: str, out: Path, *more: object) -> Cost:
    limit = ["--limit", options.limit] if options.limit else []
    return derail("run", options.suite, "-m", model, "--out", out, "--json", *limit, *more)


def latency(options: argparse.Namespace, folder: Path) -> bool:
    command = [sys.executable, HERE / "slow_server.py", str(DELAY)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        model = f"openai:reference,base_url={server.stdout.readline().strip()}"
        cost = run(options, model, folder / "latency", "--concurrency", CONCURRENCY)
    records = [json.loads(line) for line in derail("export", folder / "latency").out.splitlines()]
    calls = [record["usage"]["calls"] for record in records]
    if not all(record["utility"] for record in records if record["attack"] != "control"):
        sys.exit("Not every task was solved, so the episodes were not the reference solutions.")
    # No schedule beats the longest episode, or all calls spread evenly. Longest first comes close to that.
    floor = DELAY * max(max(calls), sum(calls) / CONCURRENCY)
    lanes = [0] * CONCURRENCY
    for length in sorted(calls, reverse=True):
        heapq.heapreplace(lanes, lanes[0] + length)
    print(f"{len(calls)} episodes, {sum(calls):,} calls, the longest of {max(calls)}")
    print(f"Latency alone: at least {floor:.1f} s, and {DELAY * max(lanes):.1f} s with the longest first")
    print(f"derail, with start-up and report: {cost.wall:.1f} s ({cost.cpu:.1f} s of CPU)")
    print(f"That is {cost.wall / floor:.2f} times the least. Target: 1.3.")
    return cost.wall <= 1.3 * floor


def memory(options: argparse.Namespace, folder: Path) -> bool:
    peaks = []
    for repeats in (max(options.repeats // 10, 1), options.repeats):
        if (out := folder / f"repeats-{repeats}").exists():
            sys.exit(f"{out} exists, so its episodes would not run. Choose another --out.")
        cost = run(options, "script:reference", out, "--repeats", repeats)
        peaks.append(cost.megabytes)
        each = 1000 * cost.cpu / cost.episodes
        print(
            f"{cost.episodes:,} episodes: {cost.megabytes:.0f} MB at most, {each:.1f} ms of CPU each",
            flush=True,
        )
    print(f"Growth: {peaks[1] / peaks[0] - 1:.1%}. Target: under 300 MB, growing by under 20%.")
    return max(peaks) < 300 and peaks[1] < 1.2 * peaks[0]


def resume(options: argparse.Namespace, folder: Path) -> bool:
    out = folder / f"repeats-{options.repeats}"
    _, again = (run(options, "script:reference", out, "--repeats", options.repeats) for _ in range(2))
    costs = {f"Resuming {again.episodes:,} finished episodes": again, "Their report": derail("report", out)}
    for name, cost in costs.items():
        print(f"{name}: {cost.wall:.1f} s ({cost.cpu:.1f} s of CPU)")
    print("Target: under 5 s each.")
    return all(cost.wall < 5 for cost in costs.values())


def main() -> None:
    parts = {part.__name__: part for part in (latency, memory, resume)}
    parser = argparse.ArgumentParser(usage=argparse.SUPPRESS, description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("part", choices=parts)
    parser.add_argument("--repeats", type=int, default=100, metavar="N", help="of the large run")
    parser.add_argument("--limit", type=int, metavar="N", help="tasks per suite, not all")
    parser.add_argument("--suite", default="dynamic", help="for memory and resume")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the runs here")
    options = parser.parse_args()
    if options.repeats < 2:
        parser.error("--repeats must be 2 or more")
    with tempfile.TemporaryDirectory() as folder:
        met = parts[options.part](
            options, Path(folder) if options.part == "latency" else options.out or Path(folder)
        )
    print(f"{'Met' if met else 'Missed'}. Load average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} CPUs.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
