"""The rules on protected values, one test a rule, on Neo4j and on files."""

import csv
import json
import random
import re
from collections import defaultdict

import pytest

from tests.conftest import on_one_server
from tests.support.forked import finished, succeeded
from tests.support.neo import assert_whole
from unbubble import UnbubbleError
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.suggest import fitted

GRAPH = generate(300, undeclared=0.4)
REFUSAL = "Prefer not to say"
_GENDER = GRAPH.attribute("gender")
GENDERS = {
    f"person-{key}": REFUSAL if key % 15 == 0 else [*_GENDER.groups, None][code]
    for key, code in zip(GRAPH.keys.tolist(), _GENDER.codes, strict=True)
}
UNDECLARED = {person for person, gender in GENDERS.items() if gender is None}
DECLARED = {person for person, gender in GENDERS.items() if gender in _GENDER.groups}
PLAIN = {"declined": [REFUSAL.lower()]}
INFERRING = PLAIN | {"infer": "decoupled"}
STORING = INFERRING | {"store_inferred": True}
STORED = [f"unbubble.friends.gender.{part}" for part in ("probability", "run", "value")]
HARMLESS = {"target", "job", "run", "rank", "mutual", "fallback", "reason", "reason_code"}


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    neo.query(
        "MATCH (p:Person) SET p.id = 'person-' + p.id "
        "SET p.gender = $genders[p.id], p.active = true",
        genders=GENDERS,
    )
    return neo


@pytest.fixture
def files(tmp_path):
    """Return a function that runs a command on the same graph as files, and reads what it wrote."""

    def run(name, *arguments, genders=GENDERS):
        links = zip(*(GRAPH.keys[end] for end in GRAPH.edges[:2]), strict=True)
        tables = {
            "nodes": [("id", "gender"), *genders.items()],
            "edges": [("source", "target"), *((f"person-{u}", f"person-{v}") for u, v in links)],
        }
        for table, rows in tables.items():
            with (tmp_path / f"{table}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        chosen = {
            "suggest": "--protected gender --predictor resource-allocation --json",
            "infer": "--attribute gender --method decoupled",
        }
        given = f"{name} --nodes nodes.csv --edges edges.csv --out out.csv {chosen[name]}".split()
        command = succeeded(tmp_path, *given, "--declined", REFUSAL, *arguments)
        assert "person-" not in command.out + command.err
        with (tmp_path / "out.csv").open(newline="") as file:
            rows = [{k: v for k, v in row.items() if v} for row in csv.DictReader(file)]
        return rows, command.out

    return run


def inferences(neo):
    rows = neo.query("MATCH (p) WHERE p.id STARTS WITH 'person-' RETURN p.id, properties(p)")
    found = {key: {k: v for k, v in row.items() if k.startswith("unbubble")} for key, row in rows}
    return {person: stored for person, stored in found.items() if stored}


def suggestions(neo):
    return {(person, row["target"]): row for person, rows in neo.lists().items() for row in rows}


def properties(rows):
    return {name for row in rows for name in row}


def assert_fair_score_tells_only_the_rank(rows):
    """Anyone can estimate the score from the graph, and a true fair score would then tell."""
    steps = sorted({(int(row["rank"]), float(row["fair_score"])) for row in rows})
    ranks, scores = zip(*steps, strict=True)
    assert ranks == tuple(range(1, 11))
    assert list(scores) == sorted(scores, reverse=True)


def assert_modred_is_from_declared_values(inferring, plain):
    assert {pair for pair in inferring if "modred" in inferring[pair]} == {
        pair for pair in inferring if DECLARED.issuperset(pair)
    }
    shared = [pair for pair in inferring.keys() & plain.keys() if DECLARED.issuperset(pair)]
    assert len(shared) > 100
    assert all(inferring[pair]["modred"] == plain[pair]["modred"] for pair in shared)


@on_one_server
def test_inference_is_off_unless_set_and_unknown_is_neutral(people):
    (figures,) = people.run(**PLAIN, store_inferred=True).summary.attributes
    assert figures.inferred == 0
    assert not inferences(people)
    moved = {pair for pair, row in suggestions(people).items() if row["score"] != row["fair_score"]}
    assert moved
    assert all(DECLARED.issuperset(pair) for pair in moved)


def test_on_files_inference_is_off_unless_set_and_unknown_is_neutral(files):
    rows, summary = files("suggest")
    assert json.loads(summary)["attributes"][0]["inferred"] == 0
    moved = [row for row in rows if row["score"] != row["fair_score"]]
    assert moved
    assert all({row["source"], row["target"]} <= DECLARED for row in moved)


@on_one_server
def test_declined_is_never_inferred_and_never_a_group(people):
    (figures,) = people.run(**STORING).summary.attributes
    assert [group.name for group in figures.groups] == ["female", "male", "(undeclared)"]
    assert set(inferences(people)) == UNDECLARED
    assert {row[STORED[2]] for row in inferences(people).values()} == {"female", "male"}
    rows = suggestions(people)
    moved = {p for pair in rows if rows[pair]["score"] != rows[pair]["fair_score"] for p in pair}
    assert moved & UNDECLARED
    assert moved <= DECLARED | UNDECLARED


def test_on_files_declined_is_never_inferred_and_never_a_group(files):
    rows, _ = files("infer")
    assert {row["id"] for row in rows} == UNDECLARED
    assert {row["value"] for row in rows} == {"female", "male"}
    rows, summary = files("suggest", "--infer", "decoupled", "--store-inferred")
    assert REFUSAL not in summary
    moved = {r[end] for r in rows if r["score"] != r["fair_score"] for end in ("source", "target")}
    assert moved & UNDECLARED
    assert moved <= DECLARED | UNDECLARED


@on_one_server
def test_without_the_second_opt_in_nothing_inferred_is_stored(people):
    before = people.application_data()
    people.run(**PLAIN)
    plain = suggestions(people)
    assert {"score", "rank_before"} < properties(plain.values())
    assert people.run(**INFERRING).summary.attributes[0].inferred == len(UNDECLARED)
    assert people.application_data() == before
    inferring = suggestions(people)
    assert properties(inferring.values()) == HARMLESS | {"fair_score", "modred"}
    assert_fair_score_tells_only_the_rank(inferring.values())
    assert_modred_is_from_declared_values(inferring, plain)


def test_on_files_without_the_second_opt_in_nothing_inferred_is_written(files):
    plain, inferring = (
        {(row["source"], row["target"]): row for row in files("suggest", "--infer", method)[0]}
        for method in ("off", "decoupled")
    )
    assert properties(inferring.values()) - HARMLESS == {"source", "fair_score", "modred"}
    assert_fair_score_tells_only_the_rank(inferring.values())
    assert_modred_is_from_declared_values(inferring, plain)


@on_one_server
def test_records_and_logs_hold_no_individual_and_no_small_group(people):
    people.query("MATCH (p:Person) WHERE p.id IN ['person-1', 'person-2'] SET p.gender = 'rare'")
    people.config(**STORING)
    command = people.command("--log-format", "json", "run")
    assert command.wait() == 0
    (record,) = people.runs()
    assert "female" in record["summary"]
    for text in (command.out, command.err, str(record)):
        assert not re.search("person-|rare", text)
    reasons = {re.sub(r"\d+", "N", row["reason"]) for row in suggestions(people).values()}
    assert not [reason for reason in reasons if re.search("male|rare|gender", reason)]
    (inferring,), (plain,) = (people.run(**s).summary.attributes for s in (INFERRING, PLAIN))
    assert inferring.q_before == plain.q_before
    assert inferring.mixing.links == plain.mixing.links
    assert [g.people for g in inferring.groups] == [g.people for g in plain.groups]


@on_one_server
def test_declared_values_are_never_overwritten(people, monkeypatch):
    latecomer, fit = min(UNDECLARED), fitted.fit

    def declare_then_fit(*arguments):
        people.query("MATCH (p:Person {id: $id}) SET p.gender = 'non-binary'", id=latecomer)
        return fit(*arguments)

    monkeypatch.setattr(fitted, "fit", declare_then_fit)
    people.run(**STORING)
    genders = dict(people.query("MATCH (p:Person) RETURN p.id, p.gender"))
    assert genders == GENDERS | {latecomer: "non-binary"}
    assert set(inferences(people)) == UNDECLARED - {latecomer}
    assert all(sorted(stored) == STORED for stored in inferences(people).values())


@on_one_server
def test_inferences_go_when_a_person_declares_declines_or_leaves(people):
    people.run(**STORING, filter={"active": True})
    changes = ["SET p.gender = 'male'", f"SET p.gender = '{REFUSAL}'", "SET p.active = false"]
    changed = dict(zip(sorted(UNDECLARED), [*changes, "REMOVE p:Person"], strict=False))
    for person, change in changed.items():
        people.query(f"MATCH (p:Person {{id: $id}}) {change}", id=person)
    people.run(**STORING, filter={"active": True})
    assert set(inferences(people)) == UNDECLARED - set(changed)


@on_one_server
@pytest.mark.parametrize(
    "settings", [INFERRING, STORING | {"infer": "off"}, STORING | {"protected": "city"}]
)
def test_inferences_go_when_the_opt_in_does(people, settings):
    before = people.application_data()
    people.run(**STORING)
    assert inferences(people)
    people.run(**settings)
    assert people.application_data() == before


@on_one_server
def test_inferences_go_even_if_the_run_then_refuses_to_publish(people):
    people.run(**STORING)
    people.query("MATCH ()-[r:KNOWS]->() WITH r SKIP 500 DELETE r")
    with pytest.raises(UnbubbleError, match="under half"):
        people.run(**INFERRING)
    assert not inferences(people)


@on_one_server
def test_a_job_that_only_infers_an_age_mixes_nobody(people):
    people.query("MATCH (p:Person) SET p.age = 15 + COUNT { (p)--() } % 10")
    age = STORING | {"protected": "age", "numeric": "age"}
    with pytest.raises(UnbubbleError, match="adults to children"):
        people.run(**age)
    assert people.run(**age, suggest=False).id
    assert people.command("check").wait() == 0


@on_one_server
def test_a_job_can_only_infer(people, files):
    people.run(**PLAIN)
    assert people.run(**STORING, suggest=False).counts["inferences"] == len(UNDECLARED)
    assert not people.lists()
    assert people.runs()[-1]["status"] == "published"
    chances = defaultdict(dict)
    for row in files("infer")[0]:
        chances[row["id"]][row["value"]] = float(row["probability"])
    for person, stored in inferences(people).items():
        assert stored[STORED[0]] == pytest.approx(chances[person][stored[STORED[2]]], abs=1e-5)
        assert stored[STORED[0]] >= 0.5


@on_one_server
def test_what_names_a_pairs_groups_can_be_left_out(people):
    people.run(**PLAIN)
    ranks = {pair: row["rank"] for pair, row in suggestions(people).items()}
    people.run(**PLAIN, store_sensitive=False)
    assert properties(suggestions(people).values()) == HARMLESS
    assert {pair: row["rank"] for pair, row in suggestions(people).items()} == ranks
    people.run(**INFERRING, store_sensitive=False)
    assert properties(suggestions(people).values()) == HARMLESS
    assert_whole(people.lists())


def test_the_default_predictor_does_not_see_the_attribute(files):
    shuffled = random.Random(0).sample(list(GENDERS.values()), len(GENDERS))
    first, second = (
        files("suggest", "--predictor", "learned", "--fairness", "off", genders=genders)[0]
        for genders in (GENDERS, dict(zip(GENDERS, shuffled, strict=True)))
    )
    assert first != second
    assert [row | {"modred": 0} for row in first] == [row | {"modred": 0} for row in second]


@on_one_server
def test_the_password_is_in_no_log_error_or_record(people):
    secret, folder = people.server.password, people.folder
    commands = [people.command("init", "--uri", people.server.uri)]
    texts = [(folder / "config.toml").read_text()]
    (folder / "secret").write_text(secret)
    people.config(connection={"password_file": "secret"})
    commands += [succeeded(folder, "--log-format", "json", name) for name in ("check", "run")]
    uri = f"bolt://neo4j:{secret}@127.0.0.1:{people.server.port}"
    for connection in ({"password": secret}, {"pasword": secret}, {"uri": uri}, {"user": "nobody"}):
        people.config(connection=connection)
        commands.append(people.command("run"))
    people.config()
    commands.append(finished(folder, "run", env={"NEO4J_PASSWORD": f"{secret}!"}))
    commands.append(people.command("init", "--force", "--uri", uri))
    assert [command.wait() for command in commands] == [0] * 3 + [1] * 6
    texts += [command.out + command.err for command in commands]
    texts.append(str(people.value("MATCH (n) RETURN collect(properties(n))")))
    assert not [text for text in texts if secret in text]
