"""Status, metrics, requests and clean."""

import json
import socket
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import on_one_server
from tests.support.operating import GRAPH, backdate, configure, database_of, statuses
from unbubble import UnbubbleError
from unbubble.connector.neo4j.cleaner import clean_job
from unbubble.connector.neo4j.lease import Lease, LeaseError, scheduler_lease_name
from unbubble.connector.neo4j.runs import job_state, settle
from unbubble.cypher.pack import find_query
from unbubble.jobs.nightly.metrics import write_metrics
from unbubble.jobs.nightly.run import AlreadyDone, run_job
from unbubble.jobs.nightly.status import Status

REQUEST = find_query("request-run").text
OUR_CONSTRAINTS = "SHOW CONSTRAINTS YIELD name WHERE name STARTS WITH 'Unbubble' RETURN count(*)"


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    return neo


def test_a_request_is_owed_until_it_is_served_or_given_up(people):
    database, job = database_of(people), configure(people, {"friends": {}}).jobs["friends"]
    people.query(REQUEST, job="friends")
    people.query(REQUEST, job="other")
    assert Status.of(database, "friends", job).owed
    due = job_state(database, "friends").requested
    run_job(database, "friends", job, due=due)
    assert people.value("MATCH (r:UnbubbleRequest) RETURN collect(r.job)") == ["other"]
    with pytest.raises(AlreadyDone):
        run_job(database, "friends", job, due=due)
    assert statuses(people) == ["published"]
    with Lease(database, scheduler_lease_name("other"), 5) as claim:
        state = job_state(database, "other")
        assert state.claimed and not state.holder
        settle(claim, "other", state.now)
    assert not Status.of(database, "other", job).owed


@on_one_server
def test_freshness_follows_the_age_limit_or_else_the_schedule(people):
    def status(**settings):
        job = configure(people, {"friends": settings}).jobs["friends"]
        return Status.of(database_of(people), "friends", job)

    assert not status().fresh
    people.run()
    hourly = status(schedule="@hourly")
    assert hourly.fresh
    assert timedelta(0) < hourly.next_run - hourly.runs[0]["started_at"] < timedelta(minutes=62)
    backdate(people, 3)
    assert status().fresh
    assert status(schedule="@hourly").fresh, "the run that is due still has time"
    assert not status(schedule="@hourly", time_limit_minutes=60).fresh
    assert status(schedule="@hourly", time_limit_minutes=60, max_age_hours=4).fresh
    assert not status(max_age_hours=2).fresh

    configure(people, {"friends": {}, "new": {"schedule": "@daily"}})
    every, one = people.cli("status", "--json"), people.cli("status", "friends")
    assert (every.returncode, one.returncode) == (1, 0)
    jobs = json.loads(every.stdout)["jobs"]
    assert jobs["friends"]["last_published"]["recall"] == people.runs()[0]["recall"]
    assert (jobs["new"]["fresh"], jobs["new"]["owed"]) == (False, True)
    assert one.stdout.startswith("Job friends is fresh")


@on_one_server
def test_metrics_cover_every_job_and_failures_that_leave_no_record(people, monkeypatch):
    def metrics():
        families = text_string_to_metric_families((people.folder / "m.prom").read_text())
        return {
            (sample.labels["job_name"], sample.name.removeprefix("unbubble_")): sample.value
            for family in families
            for sample in family.samples
        }

    jobs = {"broken": {"label": "Nobody"}, "friends": {}}
    configure(people, jobs, metrics_file="m.prom")
    assert people.cli("run").returncode == 1
    found, (run,) = metrics(), people.runs()
    for name in ("people", "links", "suggestions", "recall", "modred"):
        assert found["friends", name] == run[name]
    assert found["friends", "duration_seconds"] == run["seconds"]
    assert (found["friends", "last_run_success"], found["broken", "last_run_success"]) == (1, 0)
    assert found["broken", "last_success_timestamp_seconds"] == 0

    monkeypatch.setenv("NEO4J_PASSWORD", people.server.password)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{closed.getsockname()[1]}"
        write_metrics(configure(people, jobs, uri, metrics_file="m.prom"), failed="friends")
    changed = {key[1] for key, value in metrics().items() if found[key] != value}
    assert changed == {"last_run_success", "last_run_timestamp_seconds"}


def test_clean_removes_all_that_a_job_wrote_and_nothing_else(people):
    def everything():
        return people.application_data(None), people.value("MATCH (n) RETURN count(n)")

    people.query(
        "MATCH (a:Person {id: 0}), (b:Person {id: 1}) "
        "CREATE (a)-[:DISMISSED {job: 'friends'}]->(b), (a)-[:SUGGESTED]->(b)"
    )
    people.forget_secret()
    database, at_first = database_of(people), everything()
    people.run("other", top_k=2)
    with_other = everything()
    stored = people.run(infer="one-hop", store_inferred=True).counts["inferences"]
    people.query(REQUEST, job="friends")
    with Lease(database, scheduler_lease_name("friends"), 5):
        pass
    with Lease(database, "friends", 1), pytest.raises(LeaseError):
        clean_job(database, "friends", 5)
    counts = clean_job(database, "friends", 5)
    assert counts == {"suggestions": 1200, "inferences": stored, "requests": 1, "run_records": 1}
    assert stored and everything() == with_other
    assert people.value(OUR_CONSTRAINTS) == 5
    clean_job(database, "other", 5)
    assert everything() == at_first
    assert people.value(OUR_CONSTRAINTS) == 0


@on_one_server
def test_clean_asks_first_and_knows_jobs_that_left_the_config(people):
    people.run("retired")
    people.config()
    unasked, misspelt = people.cli("clean", "retired"), people.cli("clean", "retird", "--yes")
    assert (unasked.returncode, misspelt.returncode) == (1, 1)
    assert "--yes" in unasked.stderr and "Did you mean 'retired'?" in misspelt.stderr
    assert people.lists("retired")
    assert "1,200 suggestions" in people.cli("clean", "retired", "--yes").stdout
    assert not people.lists("retired")


@on_one_server
def test_status_shows_a_failure_and_its_cause(people):
    people.run()
    people.query("MATCH (a:Person)-[r:KNOWS]->() WHERE a.id % 4 > 0 DELETE r")
    with pytest.raises(UnbubbleError):
        people.run()
    job = configure(people, {"friends": {}}).jobs["friends"]
    _, failed, published = Status.of(database_of(people), "friends", job).lines()
    assert "failed" in failed and "under half" in failed and "suggestions 1,200" in published
