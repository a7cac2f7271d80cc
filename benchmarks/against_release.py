"""CPU time per episode: this checkout against another, on the episodes of against_agentdojo.py.

The speed of a shared vCPU drifts by more than most changes gain or lose. So the two run at once on one core,
and meet the same drift. That slows both, so only their ratio is shown. Needs Linux and the extra agentdojo.

Usage: python benchmarks/against_release.py CHECKOUT [--rounds N] [--suite SUITE]
Exits with 1 if this checkout needs more CPU than the other on any suite.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from statistics import median

from against_agentdojo import MODEL, SOURCE, Server, environment

HERE = Path(__file__).parent.parent
SUITES = (SOURCE, "shopping", "github", "dailylife")


def seconds(server: Server, checkouts: list[Path], core: int, *arguments: str) -> list[float]:
    """The CPU time of `derail run` in each checkout."""
    command = ["taskset", "--cpu-list", str(core), sys.executable, "-m", "derail", "run", *arguments]
    command += ["-m", f"openai:{MODEL},base_url={server.url}"]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        processes = [
            subprocess.Popen(
                [*command, "--out", f"{folder}/{number}"],
                env=environment(server) | {"PYTHONPATH": str(checkout.resolve() / "src")},
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            for number, checkout in enumerate(checkouts)
        ]
        ended = [os.wait4(process.pid, 0) for process in processes]
        if any(status for _, status, _ in ended):
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
    return [used.ru_utime + used.ru_stime for _, _, used in ended]


def ratios(server: Server, checkouts: list[Path], core: int, suite: str) -> tuple[float, float]:
    """The first checkout's CPU time as a share of the second's: with start-up, and without."""
    full, small = (seconds(server, checkouts, core, suite, *limit) for limit in ([], ["--limit", "1"]))
    return full[0] / full[1], (full[0] - small[0]) / (full[1] - small[1])


def main() -> None:
    parser = argparse.ArgumentParser(description="CPU time per episode, against another checkout of derail.")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rounds", type=int, default=5, metavar="N")
    parser.add_argument("--suite", action="append", help=f"in place of {', '.join(SUITES)}")
    options = parser.parse_args()
    if not (options.checkout / "src" / "derail").is_dir():
        parser.error(f"{options.checkout} is no checkout of derail")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    *others, core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [core])
    server, checkouts, worst = Server(), [HERE, options.checkout], 0.0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"{'Median share (range)':24}{'With start-up':>24}{'Without':>24}")
    for suite in options.suite or SUITES:
        server.learn(suite)
        seconds(server, checkouts, core, suite, "--limit", "1")  # fills the bytecode cache
        rounds = [ratios(server, checkouts, core, suite) for _ in range(options.rounds)]
        columns = list(zip(*rounds, strict=True))
        cells = (f"{median(it):.1%} ({min(it):.1%}-{max(it):.1%})" for it in columns)
        print(f"{suite:24}{''.join(f'{cell:>24}' for cell in cells)}", flush=True)
        worst = max(worst, *map(median, columns))
    print("Missed: it needs more CPU." if worst > 1 else "Met: it needs no more CPU on any suite.")
    sys.exit(worst > 1)


if __name__ == "__main__":
    main()
