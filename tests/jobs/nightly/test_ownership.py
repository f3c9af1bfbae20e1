"""Two configs on one database, renamed jobs, and the secret that all jobs share."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from neo4j import Session

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import JOB
from tests.support.operating import GRAPH, database_of, statuses
from unbubble import UnbubbleError
from unbubble.connector.neo4j.cleaner import clean_job
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.reader import read_graph
from unbubble.connector.neo4j.secret import ensure_secret
from unbubble.settings.config import Config, Job

EAST, WEST, MOST = ({"filter": {"part": parts}} for parts in ([0, 1, 2], [3, 4, 5], [0, 1]))
TAKEN = "last ran here for other people.*another name.*--force"
SECRETS = "MATCH (s:UnbubbleSecret) RETURN collect(s.value)"


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) SET p.part = p.id / 20")
    return neo


def run_built(neo, **settings):
    return unbubble.run(Config(jobs={"friends": JOB | settings}), driver=neo.driver)


def parts(neo):
    return sorted({person // 20 for person in neo.lists()})


def test_a_second_config_is_refused_before_it_changes_anything(people, monkeypatch):
    people.run(**EAST, infer="one-hop", store_inferred=True)
    people.query("MATCH (p:Person) WHERE p.part > 2 SET p:Member")
    before = people.application_data(None), people.runs()
    for settings in (WEST, MOST, {}, {"label": "Member"}):
        with pytest.raises(UnbubbleError, match=TAKEN):
            people.run(file="second.toml", **settings)
    for command in (["run", "--dry-run"], ["status"], ["clean", "friends", "--yes"]):
        refused = people.command(*command, "--config", "second.toml")
        assert refused.wait() == 1 and re.search(TAKEN, refused.err)
    # The same path, as in two containers, with one host name and then with two.
    with pytest.raises(UnbubbleError, match=TAKEN):
        people.run(**WEST)
    monkeypatch.setattr(socket, "gethostname", lambda: "another")
    with pytest.raises(UnbubbleError, match=TAKEN):
        people.run(**MOST)
    with pytest.raises(UnbubbleError, match=TAKEN):
        run_built(people, **MOST)
    assert (people.application_data(None), people.runs()) == before
    people.run("western", file="second.toml", **WEST)
    assert parts(people) == [0, 1, 2]


@on_one_server
def test_one_job_can_be_edited_and_moved(people):
    people.run(**MOST)
    people.run(**EAST)
    people.run(filter={"part": [1, 2, 3]})
    people.run(file="moved.toml", filter={"part": [3, 2, 1]})
    run_built(people, filter={"part": [1, 2, 3, 4]})
    people.run(**MOST, force=True)
    assert parts(people) == [0, 1]

    people.query("MATCH (r:UnbubbleRun) REMOVE r.config_file, r.host")
    with pytest.raises(UnbubbleError, match=TAKEN):
        people.run(**WEST)
    people.run(**EAST)
    assert statuses(people) == ["published"] * 7


@pytest.mark.parametrize("left", ["lists", "inferences"])
def test_what_a_renamed_job_left_is_shown_and_can_be_cleaned(people, left):
    people.run()
    before = people.application_data()
    people.run("old one", infer="one-hop", store_inferred=True)
    people.config()
    status = people.command("status")
    assert status.wait() == 0
    assert re.search(r"has lists, inferences, records.*unbubble clean 'old one'", status.out)

    people.query("MATCH (n:!Person {job: 'old one'}) DELETE n")
    names = (f"p.`unbubble.old one.gender.{end}`" for end in ("value", "probability", "run"))
    people.query(
        f"MATCH (p) REMOVE {', '.join(names)}"
        if left == "lists"
        else "MATCH ()-[s:SUGGESTED {job: 'old one'}]->() DELETE s"
    )
    assert json.loads(people.command("status", "--json").out)["unowned"] == {"old one": [left]}
    assert people.command("clean", "old one", "--yes").wait() == 0
    assert people.application_data() == before
    assert json.loads(people.command("status", "--json").out)["unowned"] == {}


def test_one_secret_serves_every_job_until_the_last_is_cleaned(people):
    people.forget_secret()
    database, job = database_of(people), Job(**JOB)
    people.run(dry_run=True)
    assert read_graph(database, "friends", job).secret is None and not people.value(SECRETS)
    people.config()
    command = people.command("--log-format", "json", "run")
    assert command.wait() == 0
    (secret,) = people.value(SECRETS)
    assert re.fullmatch("[0-9a-f]{64}", secret)
    shown = command.out + command.err + people.command("status", "--json").out
    assert secret not in shown + str(people.runs())
    people.run("renamed")
    clean_job(database, "friends", 5)
    assert read_graph(database, "renamed", job).secret == secret
    clean_job(database, "renamed", 5)
    assert not people.value(SECRETS)


def test_the_secret_is_in_no_statement_or_parameter(neo, monkeypatch):
    sent, run = [], Session.run
    monkeypatch.setattr(
        Session,
        "run",
        lambda self, *given: sent.append(" ".join(map(str, given))) or run(self, *given),
    )
    with Lease(database_of(neo), "friends", 60) as lease:
        ensure_secret(lease)
    monkeypatch.undo()
    (secret,) = neo.value(SECRETS)
    assert any("MERGE (secret" in text for text in sent)
    assert not any(secret in text for text in sent)


@on_one_server
def test_first_runs_that_race_make_one_secret(neo):
    start = Barrier(4, timeout=60)

    def first_run(name):
        with Lease(database_of(neo), name, 60) as lease:
            start.wait()
            ensure_secret(lease)

    for _ in range(5):
        neo.forget_secret()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(first_run, "abcd"))
        assert len(neo.value(SECRETS)) == 1
