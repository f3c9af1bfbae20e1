"""Limits of control groups, laid out in a folder as the kernel lays them out."""

import psutil
import pytest

from unbubble.runtime import blocks
from unbubble.runtime.machine import core_limit, memory_limit

V2 = "30 24 0:26 / {0}/sys rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = (
    "37 36 0:33 {1} {0}/sys/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "40 36 0:36 {1} {0}/sys/memory rw - cgroup cgroup rw,memory"
)
LAYOUTS = {
    "container": ("0::/", V2, "/", {"memory.max": 5000, "cpu.max": "250000 100000"}),
    "slice above a service": (
        "0::/jobs.slice/night.service",
        V2,
        "/",
        {
            "jobs.slice/memory.max": 5000,
            "jobs.slice/cpu.max": "300000 100000",
            "jobs.slice/night.service/memory.max": "max",
            "jobs.slice/night.service/cpu.max": "800000 100000",
            "other.slice/memory.max": 1000,
        },
    ),
    "version 1, nested": (
        "4:memory:/slurm/7\n2:cpu,cpuacct:/slurm/7\n0::/",
        V1,
        "/",
        {
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/7/memory.limit_in_bytes": 5000,
            "cpu,cpuacct/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "cpu,cpuacct/slurm/cpu.cfs_quota_us": 150000,
            "cpu,cpuacct/slurm/cpu.cfs_period_us": 50000,
        },
    ),
    "version 1, container": (
        "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a",
        V1,
        "/docker/a",
        {
            "memory/memory.limit_in_bytes": 5000,
            "cpu,cpuacct/cpu.cfs_quota_us": 300000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
        },
    ),
}


@pytest.mark.parametrize(("groups", "mounts", "root", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_tightest_limit_counts(tmp_path, groups, mounts, root, files):
    (tmp_path / "cgroup").write_text(groups)
    (tmp_path / "mountinfo").write_text(mounts.format(tmp_path, root))
    for name, content in files.items():
        (path := tmp_path / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    assert (memory_limit(tmp_path), core_limit(tmp_path)) == (5000, 3)


def test_a_system_without_control_groups(tmp_path):
    assert (memory_limit(tmp_path), core_limit(tmp_path)) == (psutil.virtual_memory().total, None)


def test_threads_keep_to_the_quota_unless_they_are_set(monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 64)
    monkeypatch.setattr(blocks, "core_limit", lambda: 3)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    assert blocks.threads() == 3
    monkeypatch.setenv("NUMBA_NUM_THREADS", "64")
    assert blocks.threads() == 64
