"""The memory and cores that this process may use, under Linux control groups of either version.

A limit may be set on the process's own group or on any above it, as systemd and Slurm do. joblib
and Dask read only the topmost.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

PROCESS = Path("/proc/self")


def memory_limit(process: Path = PROCESS) -> int:
    """Return the machine's memory in bytes, or the tightest limit on this process."""
    limits = _numbers(process, "memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


@cache
def core_limit(process: Path = PROCESS) -> int | None:
    """Return the tightest CPU quota on this process, rounded up to whole cores."""
    quotas = _numbers(process, "cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min((math.ceil(quota / period) for quota, period in quotas if quota > 0), default=None)


def _numbers(process: Path, controller: str, *versions: list[str]) -> Iterator[list[int]]:
    """Yield what these files hold in each group that has them, unless it is "max"."""
    for group in _groups(process, controller):
        for names in versions:
            with suppress(OSError, ValueError):
                yield [int(word) for name in names for word in (group / name).read_text().split()]


def _groups(process: Path, controller: str) -> Iterator[Path]:
    """Yield the folder of the process's group, and of each above it that is mounted."""
    try:
        memberships, mounts = (
            (process / name).read_text(errors="replace").splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:
        return
    # Version 2 has one hierarchy, which lists no controllers.
    places = {
        name: Path(place)
        for _, names, place in (line.split(":", 2) for line in memberships)
        for name in names.split(",")
    }
    for fields in map(str.split, mounts):
        root, folder = fields[3:5]
        kind, options = fields[fields.index("-") + 1], fields[-1].split(",")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options):
            place = places.get("" if kind == "cgroup2" else controller, Path())
            below = place.relative_to(root) if place.is_relative_to(root) else Path()
            yield from (folder / part for part in (below, *below.parents))
