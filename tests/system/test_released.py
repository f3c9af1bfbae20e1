"""What a release stored still opens. It is loaded from files, with none of the package's code."""

import json
import re
import shutil
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import on_one_server
from tests.support.neo import assert_whole

pytestmark = on_one_server

FOLDER = Path(__file__).parents[1] / "support" / "released" / "format-1"
LAST, REFUSED, FIRST = "cd8d4beb0ccf", "b5961dd16e99", "60391a443f3d"
INFERENCES = (
    "MATCH (p:Person) WHERE p.`unbubble.friends.gender.value` IS NOT NULL "
    "RETURN p.id, p.`unbubble.friends.gender.run`"
)


def stored(name):
    def typed(value):
        return datetime.fromisoformat(value["datetime"]) if "datetime" in value else value

    lines = (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line, object_hook=typed) for line in lines]


def pairs(*types):
    return {(a, b) for a, kind, b, _ in stored("relationships") if kind in types}


def both_ways(found):
    return found | {(b, a) for a, b in found}


@pytest.fixture
def released(neo):
    for constraint in (FOLDER / "schema.cypher").read_text("utf-8").splitlines():
        neo.query(constraint)
    for label, rows in groupby(stored("nodes"), itemgetter(0)):
        neo.query(f"UNWIND $rows AS row CREATE (n:{label}) SET n = row[1]", rows=list(rows))
    for kind, rows in groupby(stored("relationships"), itemgetter(1)):
        neo.query(
            "UNWIND $rows AS row MATCH (a:Person {id: row[0]}) MATCH (b:Person {id: row[2]}) "
            f"CREATE (a)-[r:{kind}]->(b) SET r = row[3]",
            rows=list(rows),
        )
    config = (FOLDER / "config.toml").read_text("utf-8")
    config = config.replace("neo4j://localhost:7687", neo.server.uri)
    (neo.folder / "config.toml").write_text(config, "utf-8")
    shutil.copy(FOLDER / "unbubble.prom", neo.folder)
    return neo


def output(neo, *arguments):
    command = neo.command(*arguments)
    assert command.wait() == 0, command.err
    return command.out


def history(neo):
    return json.loads(output(neo, "query", "history", "--json"))


def report(neo):
    output(neo, "report")
    return re.sub(r"(<[^>]*>|\s)+", " ", (neo.folder / "report.html").read_text("utf-8"))


def metrics(folder):
    families = text_string_to_metric_families((folder / "unbubble.prom").read_text("utf-8"))
    return {
        sample.name: sample.value
        for family in families
        for sample in family.samples
        if sample.labels == {"job_name": "friends"}
    }


def test_status(released):
    job = json.loads(output(released, "status", "--json"))["jobs"]["friends"]
    assert (job["fresh"], job["running"], job["owed"]) == (True, False, True)
    assert [run["id"] for run in job["runs"]] == [LAST, REFUSED, FIRST]
    last = job["last_published"]
    assert (last["people"], last["links"], last["suggestions"]) == (99, 1038, 297)
    assert last["finished_at"].startswith("2027-01-04T15:53:47.063")
    text = output(released, "status")
    for part in ("2027-01-04 15:53", "recall 0.319", "19.45%", "The read found 30 people"):
        assert part in text


def test_history(released):
    last, refused, first = history(released)
    assert [run["id"] for run in (last, refused, first)] == [LAST, REFUSED, FIRST]
    assert (last["recall"], last["real_acceptance_rate"]) == (0.3188976377952756, 57 / 293)
    assert (first["q_before"], first["status"]) == (0.2626085479678638, "published")
    assert refused["status"] == "failed"
    assert refused["error"].startswith("The read found 30 people")


def test_report(released):
    text = report(released)
    for part in (
        LAST,
        "297 suggestions for 99 people",
        "0.09 (-0.79 to 0.90)",
        "31.9% (24.4% to 40.4%)",
        "293 suggestions, 57 (19.5%)",
        "0.2540",
        "0.2626",
    ):
        assert part in text


def test_run(released):
    records = released.runs()
    output(released, "run", "friends")
    *earlier, new = released.runs()
    assert earlier == records
    assert (new["status"], new["people"], new["links"]) == ("published", 99, 1050)
    assert (new["real_offered"], new["real_accepted"]) == (
        len(pairs("SUGGESTED")),
        len(pairs("SUGGESTED") & both_ways(pairs("KNOWS"))),
    )

    lists = released.lists()
    assert_whole(lists, k=3)
    assert set(lists) == set(range(99))
    assert {row["run"] for rows in lists.values() for row in rows} == {new["id"]}
    suggested = {(person, row["target"]) for person, rows in lists.items() for row in rows}
    assert not suggested & both_ways(pairs("DISMISSED", "BLOCKED", "KNOWS"))
    assert len(suggested & pairs("SUGGESTED")) == new["kept"] > 0
    assert [run for _, run in released.query(INFERENCES)] == [new["id"]] * 9

    assert not json.loads(output(released, "status", "--json"))["jobs"]["friends"]["owed"]
    assert [run["id"] for run in history(released)] == [new["id"], LAST, REFUSED, FIRST]
    text = report(released)
    assert all(part in text for part in (new["id"], "0.2540", "0.2626"))
    before, after = metrics(FOLDER), metrics(released.folder)
    # A run on so few people may have too little evidence for a modred.
    assert {name for name in before if "modred" not in name} <= set(after)
    assert (before["unbubble_links"], after["unbubble_links"]) == (1038, 1050)


def test_clean(released):
    text = output(released, "clean", "friends", "--yes")
    for part in ("295 suggestions", "9 inferences", "1 requests", "3 run records"):
        assert part in text
    nodes = released.query("MATCH (n) RETURN properties(n) ORDER BY n.id")
    assert [row[0] for row in nodes] == [
        {name: value for name, value in properties.items() if not name.startswith("unbubble.")}
        for label, properties in stored("nodes")
        if label == "Person"
    ]
    left = released.query("MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, properties(r)")
    assert sorted(map(list, left)) == sorted(
        row for row in stored("relationships") if row[1] != "SUGGESTED"
    )
    assert "unbubble_links" not in metrics(released.folder)
