"""`unbubble schedule` and signals, as real processes on a real server."""

import json
import socket
import time
from contextlib import suppress
from threading import Thread

import psutil
import pytest

from tests.conftest import on_one_server
from tests.support.operating import (
    GRAPH,
    Background,
    backdate,
    configure,
    publishing_held_up,
    statuses,
    wait_for,
)
from unbubble.cypher.pack import find_query

pytestmark = on_one_server
YEARLY = {"schedule": "@yearly", "lease_seconds": 2}
REQUEST = find_query("request-run").text
HELD = "MATCH (l:UnbubbleLease) WHERE l.run IS NOT NULL RETURN count(*)"


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    return neo


def scheduler(neo):
    return Background(neo, "--log-format=json", "schedule", "--poll-seconds=0.2")


def about_to_publish(neo):
    return any("counted" in run for run in neo.runs()[-1:] if run["status"] == "running")


def test_two_schedulers_make_up_missed_runs_once_and_a_failing_job_stops_no_other(people):
    people.run()
    backdate(people, 24 * 365 * 3)
    hopeless = YEARLY | {"time_limit_minutes": 0.001, "retries": 2, "retry_seconds": 0.1}
    configure(people, {"friends": YEARLY, "slow": hopeless, "idle": {}}, metrics_file="m.prom")
    with scheduler(people) as first, scheduler(people) as second:
        wait_for(lambda: "slow was not published" in first.log + second.log)
        wait_for(lambda: statuses(people).count("published") == 2 and not people.value(HELD))
        assert (first.stop(), second.stop()) == (0, 0)
    lines = [json.loads(line) for line in (first.log + second.log).splitlines()]
    messages = "\n".join(line["message"] for line in lines)
    assert messages.count("Starting job friends") == 1
    assert messages.count("Starting job slow") == messages.count("slow reached its time limit") == 3
    assert "Retry 2 of 2 is in 0.2 s" in messages
    assert "Starting job idle" not in messages
    (end,) = (line for line in lines if line.get("status") == "published")
    assert {"seconds", "people", "suggestions", "recall", "modred", "last_success"} <= set(end)
    assert 'last_run_success{job_name="slow"} 0.0' in (people.folder / "m.prom").read_text()

    with scheduler(people) as third:
        wait_for(lambda: "Job idle has no schedule" in third.log)
        time.sleep(1)
        assert third.stop() == 0
    assert "Starting" not in third.log


def test_a_run_cut_short_by_a_stop_or_a_death_is_not_lost(people):
    configure(people, {"friends": YEARLY | {"retries": 0}})
    with scheduler(people) as stopped:
        with publishing_held_up(people):
            wait_for(lambda: about_to_publish(people))
            (child,) = psutil.Process(stopped.pid).children()
            stopped.terminate()
            wait_for(lambda: "Stopping" in stopped.log)
            time.sleep(0.5)
        assert stopped.wait(30) == 0
        assert not child.is_running()
    assert statuses(people) == ["failed"]
    assert "was stopped" in people.runs()[0]["error"]
    assert not people.value(HELD)

    with scheduler(people) as killed, publishing_held_up(people):
        wait_for(lambda: about_to_publish(people))
        killed.kill_all()
    with scheduler(people):
        wait_for(lambda: statuses(people) == ["failed", "failed", "published"])


def test_a_request_outlasts_an_outage_and_a_refusal_is_not_retried(people):
    people.run()
    people.query("MATCH (a:Person)-[r:KNOWS]->() WHERE a.id % 4 > 0 DELETE r")
    people.query(REQUEST, job="friends")
    with socket.socket() as door:
        door.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{door.getsockname()[1]}"
        configure(people, {"friends": {"retry_seconds": 0.1}}, uri)
        with scheduler(people) as process:
            wait_for(lambda: "Cannot reach Neo4j" in process.log)
            door.listen()
            Thread(target=forward, args=(door, people.server.port), daemon=True).start()
            wait_for(lambda: "was not published" in process.log)
            assert process.stop() == 0
    assert statuses(people) == ["published", "failed"]
    assert not people.query("MATCH (r:UnbubbleRequest) RETURN r")


def forward(door, port):
    def pump(source, sink):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    with suppress(OSError):
        while True:
            ends = (door.accept()[0], socket.create_connection(("127.0.0.1", port)))
            for way in (ends, ends[::-1]):
                Thread(target=pump, args=way, daemon=True).start()


@pytest.mark.parametrize("command", ["schedule", "check"])
def test_a_bad_cron_line_is_refused_at_once(neo, command):
    neo.config(schedule="0 25 * * *")
    result = neo.cli(command)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: jobs.friends.schedule: '0 25 * * *' is not a cron line")
