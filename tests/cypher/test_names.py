"""Users' names and values stay text, whatever they hold."""

import json

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import assert_whole
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cypher import quoted
from unbubble.graph import Graph
from unbubble.settings.config import load_config

GRAPH = generate(120, undeclared=0.3)
ODD = " `` ` 'a' \"b\" {{key}} {{x}} $job $x <b>&amp;</b> // /* ) } 人々 друзья أصدقاء 🙂"
LABEL, KEY, LINK, BARRIER, GROUP, CITY, WEIGHT, TIME, JOB = (
    word + ODD
    for word in ("Person", "id", "KNOWS", "BLOCKED", "gender", "city", "w", "t", "friends")
)
# Values are parameters, so they may hold even what a name may not.
VALUES = {"female": f"a{ODD}\\u0060", "male": f"b{ODD}\n\\"}
PREFIX = f"{ODD}\\"


@pytest.fixture
def people(neo):
    neo.load(GRAPH, LABEL, KEY, LINK)
    key, group, city = (f"p.{quoted(name)}" for name in (KEY, GROUP, CITY))
    neo.query(
        f"MATCH (p:{quoted(LABEL)}) SET {key} = $prefix + right('00' + {key}, 3), "
        f"{group} = $values[p.gender], {city} = $prefix REMOVE p.gender",
        prefix=PREFIX,
        values=VALUES,
    )
    neo.query(
        f"MATCH (a)-[r:{quoted(LINK)}]->(b) SET r.{quoted(WEIGHT)} = 1, r.{quoted(TIME)} = 5 "
        f"WITH a, b ORDER BY a.{quoted(KEY)}, b.{quoted(KEY)} LIMIT 1 "
        f"CREATE (a)-[:{quoted(BARRIER)}]->(b)"
    )
    return neo


def test_odd_names_give_the_lists_that_plain_names_give(people):
    people.command("init", "--uri", people.server.uri)
    guess = load_config(people.folder / "config.toml").jobs["friends"]
    assert (guess.label, guess.key, guess.relationships) == (LABEL, KEY, [LINK])
    assert (guess.exclude, guess.protected) == ([BARRIER], [GROUP])

    before = people.application_data(JOB)
    settings = guess.model_dump(include={"label", "key", "relationships", "exclude", "protected"})
    (figures,) = people.run(JOB, **settings).summary.attributes
    assert {group.name for group in figures.groups} > set(VALUES.values())
    keys = [f"{PREFIX}{person:03}" for person in GRAPH.keys.tolist()]
    graph = Graph.build(
        keys, GRAPH.edges, protected=GRAPH.protected, excluded=GRAPH.edges.take([0])
    )
    graph = people.with_secret(graph)
    plain = unbubble.suggest(graph, protected="gender", predictor="resource-allocation").suggestions
    assert {
        person: [row["target"] for row in rows] for person, rows in people.lists(JOB, KEY).items()
    } == {person: [row["target"] for row in plain.of_person(person)] for person in keys}
    assert people.application_data(JOB) == before

    settings |= {
        "protected": ["age", GROUP],
        "numeric": ["age"],
        "filter": {CITY: PREFIX},
        "weight": WEIGHT,
        "time": TIME,
        "infer": "decoupled",
        "store_inferred": True,
    }
    people.run(JOB, **settings)
    lists = people.lists(JOB, KEY)
    assert_whole(lists)
    assert any(f"modred_{GROUP}" in row for rows in lists.values() for row in rows)
    stored = "MATCH (p) RETURN collect(DISTINCT p[$name])"
    assert set(people.value(stored, name=f"unbubble.{JOB}.{GROUP}.value")) == set(VALUES.values())
    assert json.loads(people.runs(JOB)[-1]["settings"])["label"] == LABEL

    assert people.command("clean", JOB, "--yes").wait() == 0
    assert not people.lists(JOB, KEY)
    assert people.application_data(JOB) == before


@on_one_server
def test_output_that_cannot_encode_a_name_still_prints(people):
    people.env["PYTHONIOENCODING"] = "cp1252"
    command = people.cli("init", "--uri", people.server.uri)
    assert command.returncode == 0, command.stderr
    assert "\\u4eba" in command.stdout


def test_a_backslash_in_a_name_is_refused_and_never_guessed(neo):
    neo.load(GRAPH)
    neo.query(r"MATCH (p:Person) SET p:`User\x`, p.`sex\x` = p.id % 2, p.`x\id` = p.id")
    before = neo.application_data()
    assert neo.command("init", "--uri", neo.server.uri).wait() == 0
    assert "\\" not in (neo.folder / "config.toml").read_text()
    for settings in ({"label": r"User\x"}, {"key": r"id\u0060"}, {"name": r"a\b"}):
        neo.config(**settings)
        command = neo.command("run")
        assert command.wait() == 1
        assert "holds a backslash" in command.err
    assert not neo.lists()
    assert neo.application_data() == before
