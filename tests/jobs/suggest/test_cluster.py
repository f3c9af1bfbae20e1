"""Scoring on a real Dask cluster of several processes."""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from operator import getitem

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import unbubble
from tests.jobs.suggest.test_suggest import assert_same
from tests.support.clubs import community, with_newcomers
from unbubble import UnbubbleError
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.model import Model
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.locality import locality_order
from unbubble.graph.rules import Rules
from unbubble.jobs.suggest import recommend, score
from unbubble.jobs.suggest.cluster import workers
from unbubble.jobs.suggest.renewal import renew
from unbubble.runtime.blocks import map_blocks
from unbubble.settings import Settings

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


@cache
def local(predictor):
    return unbubble.suggest(GRAPH, protected="gender", predictor=predictor)


@contextmanager
def keeping_busy(client, tasks=10):
    """Yield the cluster's address, and check afterwards that its workers did the work."""
    before = sum(finished(client).values())
    yield client.scheduler.address
    assert sum(finished(client).values()) > before + tasks


@pytest.mark.parametrize("predictor", ["learned", "adamic-adar"])
def test_the_output_equals_the_local_one(client, predictor):
    with keeping_busy(client) as address:
        remote = unbubble.suggest(GRAPH, protected="gender", predictor=predictor, dask=address)
    assert_same(remote, local(predictor))


def test_signals_and_memberships_give_the_local_output(client):
    graph = with_newcomers(community())[0]
    remote = unbubble.suggest(graph, fairness="off", dask=client.scheduler.address)
    assert remote.model.predictor.correction is not None
    assert_same(remote, unbubble.suggest(graph, fairness="off"))


def application():
    """A directed graph with time, signals, memberships, all three rules, blocks and string keys."""
    graph, rng = community(600, directed=True, timed=True), np.random.default_rng(0)
    partition, suggestable, recipients = rng.random((3, graph.n)) < 0.9
    return Graph.build(
        [f"p{key}" for key in graph.keys],
        graph.events,
        directed=True,
        protected=[Attribute.from_values("gender", rng.integers(2, size=graph.n))],
        excluded=Edges(*rng.integers(graph.n, size=(2, 300))),
        rules=Rules(partition.astype(np.int32), suggestable, recipients),
        signals=graph.signals,
        memberships=graph.memberships,
    )


def test_time_and_rules_give_the_local_output_on_the_first_night_and_the_next(client):
    today, settings = application(), Settings(protected="gender")
    yesterday = today.before(0.98)
    first = recommend(yesterday, settings)
    with keeping_busy(client) as address:
        remote = recommend(yesterday, Settings(protected="gender", dask=address))
    assert first.model.predictor.correction is not None
    assert_same(remote, first)
    assert remote.model.to_json() == first.model.to_json()

    model, lists = Model.from_json(first.model.to_json()), first.suggestions
    pairs = lists.pairs._replace(weights=1 / lists.columns["rank"])
    standing = Standing(pairs, dict(lists.columns), np.zeros(today.n, int))
    seen = lists.pairs.take(lists.pairs.sources % 5 == 0).simple(directed=True)
    today = replace(today, control=np.arange(today.n) % 7 == 0)
    ignoring = replace(today, discounts=Edges(*seen[:2], np.full(seen.size, 0.1)))

    def next_night(graph):
        return renew(standing, model, *score(model, randomized(graph, [])), settings)

    here = next_night(ignoring)
    with keeping_busy(client, tasks=2) as address, workers(address):
        there = next_night(ignoring)
    np.testing.assert_equal(there.table(), here.table())
    np.testing.assert_equal(there.kept, here.kept)
    assert here.kept[lists.pairs.sources].any()
    assert next_night(today).kept[seen.sources].mean() > here.kept[seen.sources].mean()


def test_a_worker_takes_kernels_from_its_own_cache(client):
    def is_the_workers_own(sent):
        return sent is sys.modules[sent.__module__].locality_order

    assert client.submit(is_the_workers_own, locality_order).result()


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
    assert_same(remote, local("learned"))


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
