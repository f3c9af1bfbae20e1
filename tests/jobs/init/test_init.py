"""From a database that already exists to suggestions: init, check, run."""

import re

import pytest

from tests.conftest import on_one_server
from tests.support.neo import assert_whole
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.settings.config import load_config

pytestmark = on_one_server
GRAPH = generate(120, undeclared=0.1)


def init(neo, *arguments):
    return neo.command("init", "--uri", neo.server.uri, *arguments)


def written_job(neo):
    return load_config(neo.folder / "config.toml").jobs["friends"]


def check_and_run(neo, key):
    # The default predictor has its own tests, and takes longer.
    with (neo.folder / "config.toml").open("a") as config:
        config.write('predictor = "resource-allocation"\n')
    before = neo.application_data()
    check, run = neo.command("check"), neo.command("run")
    assert (check.wait(), run.wait()) == (0, 0), check.err + run.err
    assert "ready: 120 people" in check.out
    assert "Warning" not in check.out
    assert neo.application_data() == before
    lists = neo.lists(key=key)
    assert_whole(lists)
    assert len(lists) == GRAPH.n
    return lists


def test_a_plain_network(neo):
    neo.load(GRAPH)
    said = init(neo).out
    for guess in ("120 Person nodes, by their id", "Links: KNOWS", "`protected`: gender"):
        assert guess in said
    check_and_run(neo, "id")
    first = written_job(neo)
    assert init(neo, "--force").wait() == 0
    assert written_job(neo).changed({"predictor": first.predictor}) == first, "a run misled init"


def test_followers_blocks_refusals_and_other_things(neo):
    neo.load(GRAPH, label="User", key="userId", link="FOLLOWS")
    neo.query(
        "MATCH (u:User) SET u.name = 'User ' + u.userId, u.tags = [u.userId % 2], "
        "u.gender = coalesce(['Prefer not to say', 'N/A'][u.userId % 12], u.gender) "
        "CREATE (u)-[:WROTE]->(:Post {id: u.userId})-[:REPLIES_TO]->(:Post)"
    )
    neo.query(
        "MATCH (a:User), (b:User) WHERE b.userId < 60 AND a.userId = 119 CREATE (b)-[:BLOCKED]->(a)"
    )
    assert re.search("look like a refusal: .*'Prefer not to say'", init(neo).out)
    job = written_job(neo)
    assert (job.label, job.key, job.protected) == ("User", "userId", ["gender"])
    assert (job.relationships, job.directed, job.exclude) == (["FOLLOWS"], True, ["BLOCKED"])
    assert job.declined == ["N/A", "Prefer not to say"]
    assert '# properties = ["tags"]' in (neo.folder / "config.toml").read_text()
    assert min(row["target"] for row in check_and_run(neo, "userId")[119]) >= 60


def test_refusals_are_pointed_out_but_a_rare_one_is_never_quoted(neo):
    neo.load(GRAPH)
    rare = "Ann would rather not say"
    neo.query("MATCH (p:Person) WHERE p.id < 20 SET p.gender = ['Refused', 'Withheld'][p.id % 2]")
    neo.query("MATCH (p:Person {id: 20}) SET p.gender = $rare", rare=rare)
    neo.config(declined=["withheld"])
    commands = [neo.command("check"), neo.command("run"), init(neo, "--force")]
    assert "to say: 'Refused', 1 held by too few people to show. List" in commands[0].out
    for command in commands:
        assert "'Refused'" in command.out + command.err
        assert "Ann" not in command.out + command.err
    assert written_job(neo).declined == [rare, "Refused", "Withheld"]


def test_guesses_can_be_overruled_and_a_config_is_not_lost(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) SET p:Staff, p.team = p.id % 3")
    assert init(neo, "--label", "Staff", "--protected", "team").wait() == 0
    assert "Pass --force" in init(neo).err
    assert (written_job(neo).label, written_job(neo).protected) == ("Staff", ["team"])


@pytest.mark.parametrize(
    "others", ["", ", nick: 'n' + p.id, team: p.id % 3", ", sex: ['f', 'Refused'][p.id % 2]"]
)
def test_with_nothing_to_protect_fairness_is_off(neo, others):
    neo.load(GRAPH)
    neo.query(f"MATCH (p:Person) SET p = {{id: p.id{others}}}")
    assert "`fairness`: off" in init(neo).out
    assert (written_job(neo).protected, written_job(neo).fairness) == ([], "off")
    check_and_run(neo, "id")


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ("DETACH DELETE p", [], "Load the graph first"),
        ("SET p.x = 1", ["--label", "Persons"], "Did you mean 'Person'?"),
        ("SET p.x = 1", ["--protected", "Gender"], "Did you mean 'gender'?"),
    ],
)
def test_where_it_cannot_guess_it_writes_nothing(neo, change, arguments, message):
    neo.load(GRAPH)
    neo.query(f"MATCH (p:Person) {change}")
    command = init(neo, *arguments)
    (line,) = command.err.splitlines()
    assert command.wait() == 1
    assert message in line
    assert not (neo.folder / "config.toml").exists()
