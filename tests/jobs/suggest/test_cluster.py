"""Scoring on a real Dask cluster of several processes."""

import os
import signal
import socket
import subprocess
import sys
import threading
from functools import partial
from operator import getitem

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import unbubble
from tests.jobs.suggest.test_suggest import assert_same
from tests.support.clubs import community, with_newcomers
from unbubble import UnbubbleError
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.suggest.cluster import workers
from unbubble.runtime.blocks import map_blocks

GRAPH = generate(1500)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster) as c,
    ):
        yield c


def finished(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_the_output_equals_the_local_one(client):
    for predictor in ("learned", "adamic-adar"):
        options = {"protected": "gender", "predictor": predictor}
        before = sum(finished(client).values())
        remote = unbubble.suggest(GRAPH, **options, dask=client.scheduler.address)
        assert sum(finished(client).values()) > before + 10
        assert_same(remote, unbubble.suggest(GRAPH, **options))


def test_signals_and_memberships_give_the_local_output(client):
    graph = with_newcomers(community())[0]
    remote = unbubble.suggest(graph, fairness="off", dask=client.scheduler.address)
    assert remote.model.predictor.correction is not None
    assert_same(remote, unbubble.suggest(graph, fairness="off"))


def test_a_killed_worker_changes_nothing(client):
    victim, pid = next(iter(client.run(os.getpid).items()))
    before, done, struck = finished(client)[victim], threading.Event(), []

    def strike():
        while not done.is_set() and finished(client)[victim] < before + 3:
            pass
        os.kill(pid, signal.SIGKILL)
        struck.append(not done.is_set())

    killer = threading.Thread(target=strike)
    killer.start()
    try:
        remote = unbubble.suggest(GRAPH, protected="gender", dask=client.scheduler.address)
    finally:
        done.set()
        killer.join()
    assert struck == [True]
    assert_same(remote, unbubble.suggest(GRAPH, protected="gender"))


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr("unbubble.jobs.suggest.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UnbubbleError, match="No Dask scheduler answers"):
            unbubble.suggest(GRAPH, protected="gender", dask=f"127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("address", ["nonsense://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_an_address_that_is_none(address):
    before = set(threading.enumerate())
    with pytest.raises(UnbubbleError, match="correct `dask`"), workers(address):
        pass
    assert not [t for t in set(threading.enumerate()) - before if t.name == "IO loop"]


def fault_of(address, work):
    with pytest.raises(UnbubbleError) as caught, workers(address):
        map_blocks(work, np.arange(5))
    (line,) = str(caught.value).splitlines()
    return line


def test_a_workers_error_is_one_line_that_quotes_no_data(client):
    line = fault_of(client.scheduler.address, partial(getitem, {}))
    assert "failed with TypeError. Check its logs" in line
    assert "ndarray" not in line


def test_a_worker_of_another_release(client, monkeypatch):
    monkeypatch.setattr("unbubble.jobs.suggest.cluster._release", lambda: "0.0.1")
    assert "and this is 0.0.1. Give every worker" in fault_of(client.scheduler.address, np.nonzero)


@pytest.mark.parametrize(("failures", "message"), [(0, "workers died"), (3, "has no workers")])
def test_the_last_worker_dies(monkeypatch, failures, message):
    monkeypatch.setattr("unbubble.jobs.suggest.cluster._LOOK_SECONDS", 0.2)
    monkeypatch.setattr("unbubble.jobs.suggest.cluster._WORKER_SECONDS", 0.5)
    options = {"scheduler_kwargs": {"allowed_failures": failures}, **LOOPBACK}
    with LocalCluster(n_workers=0, **options) as cluster:
        address = cluster.scheduler_address
        alone = [
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            "--nthreads=1",
            "--host=127.0.0.1",
            address,
        ]
        with subprocess.Popen([sys.executable, "-m", "dask", "worker", *alone]) as worker:
            try:
                cluster.wait_for_workers(1, timeout=60)
                assert message in fault_of(address, lambda _: os._exit(1))
            finally:
                worker.kill()


def test_the_scheduler_is_lost(monkeypatch):
    monkeypatch.setattr("unbubble.jobs.suggest.cluster._CONNECT_SECONDS", 2)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        pytest.raises(UnbubbleError, match="scheduler was lost"),
        workers(cluster.scheduler_address),
    ):
        threading.Timer(0.3, cluster.sync, [cluster.scheduler.close]).start()
        map_blocks(np.nonzero, np.arange(5))
