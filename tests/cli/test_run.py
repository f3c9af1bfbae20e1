"""`run --full`, and the file of a dry run."""

import csv

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.forked import finished
from tests.support.operating import GRAPH, configure


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@on_one_server
def test_a_dry_run_writes_the_lists_that_the_run_leaves_standing(neo):
    neo.load(GRAPH)
    neo.run()
    neo.query(
        "MATCH (a)-[:SUGGESTED {rank: 1}]->(b) WHERE a.id < 3 CREATE (a)-[:KNOWS]->(b)",
    )
    before, runs = neo.lists(), neo.runs()
    command = neo.command("run", "--dry-run", "--out", "lists.csv")
    assert command.wait() == 0, command.err
    assert (neo.lists(), neo.runs()) == (before, runs)
    result, after = neo.run(), neo.lists()
    assert 0 < result.changes.lists_written < GRAPH.n
    assert all(line in command.out for line in [*result.changes.lines()[1:], "lists.csv"])
    rows = rows_of(neo.folder / "lists.csv")
    stored = [(person, row) for person in sorted(after) for row in after[person]]
    assert len(rows) == len(stored)
    for row, (person, properties) in zip(rows, stored, strict=True):
        assert row.pop("source") == str(person)
        for name, text in row.items():
            if isinstance(value := properties.get(name, ""), float):
                assert float(text) == pytest.approx(value, rel=1e-5), name
            else:
                assert text.lower() == str(value).lower(), name
    plain = {"protected": "gender", "predictor": "resource-allocation"}
    unbubble.suggest(GRAPH, out=neo.folder / "files.csv", **plain)
    assert ["source", *rows[0]] == list(rows_of(neo.folder / "files.csv")[0])

    assert neo.command("run", "--full").wait() == 0
    last = neo.runs()[-1]
    assert last["fitted"] and {rows[0]["run"] for rows in neo.lists().values()} == {last["id"]}


INFERRING = {"suggest": False, "infer": "one-hop", "store_inferred": True}


@on_one_server
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "--out", "lists.csv"], "Pass --dry-run"),
        (["--dry-run", "--out", "lists.csv"], "Name one of a, b"),
        (["b", "--dry-run", "--out", "lists.csv"], "only infers"),
        (["a", "--dry-run", "--out", "missing/lists.csv"], "Cannot write missing/lists.csv"),
        (["a", "--dry-run", "--out", "config.toml"], "is also an input"),
    ],
)
def test_an_output_is_refused_before_the_database_is_asked(neo, arguments, message):
    configure(neo, {"a": {}, "b": INFERRING})
    command = finished(neo.folder, "run", *arguments, env={"NEO4J_PASSWORD": neo.server.password})
    assert command.wait() == 1
    assert message in command.err
    assert not (neo.folder / "lists.csv").exists()
