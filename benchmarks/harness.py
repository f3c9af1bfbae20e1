"""What every benchmark shares: a result row, and ways to take time and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

# Linux counts the memory of the process that forks, so a small one starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak, file=open(sys.argv[1], "w"), flush=True)
sys.exit(code)
"""


class Row(NamedTuple):
    work: str
    peer: str
    ours_seconds: float
    peer_seconds: float | None
    target: str
    note: str = ""


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    log: str

    def step_seconds(self) -> dict[str, float]:
        """Return the time of each step, from a log in JSON."""
        lines = (json.loads(line) for line in self.log.splitlines() if line.startswith("{"))
        return {line["step"]: line["seconds"] for line in lines if "step" in line}

    def account(self) -> str:
        """Say where the memory and the time went."""
        steps = (f"{name} {x:.1f}" for name, x in self.step_seconds().items() if x >= 0.05)
        return f"{self.megabytes:,.0f} MB; " + ", ".join(steps)


def print_markdown(table: Iterable[Sequence[str]], end: str = "\n") -> None:
    rows = iter(table)
    head = next(rows)
    for cells in chain([head, ["---"] * len(head)], rows):
        print("|", " | ".join(cells), "|", flush=True)
    print(end=end, flush=True)


def best_of(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest of several timings, in seconds."""
    timings = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        timings.append(time.perf_counter() - started)
    return min(timings)


def timed(argv: Sequence[object], env: Mapping[str, str] = {}) -> Finished:
    """Run a command, and return its time from process start, its peak memory and its log."""
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, report.name, *map(str, argv)],
            env={**os.environ, **env},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{argv} failed:\n{done.stderr}")
        seconds, peak = map(float, report.read().split())
    return Finished(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), done.stderr)


def unbubble(*arguments: object, env: Mapping[str, str] = {}) -> Finished:
    return timed([sys.executable, "-m", "unbubble", "--log-format", "json", *arguments], env)
