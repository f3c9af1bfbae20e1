"""Scoring on a real Dask cluster of several processes."""

import os
import signal
import socket
import threading

import pytest
from distributed import Client, LocalCluster

import unbubble
from tests.test_recommend import assert_same
from unbubble import UnbubbleError
from unbubble.algorithms.synthetic import generate

GRAPH = generate(1500)


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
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
    monkeypatch.setattr("unbubble.jobs.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UnbubbleError, match="No Dask scheduler answers"):
            unbubble.suggest(GRAPH, protected="gender", dask=f"127.0.0.1:{unused.getsockname()[1]}")
