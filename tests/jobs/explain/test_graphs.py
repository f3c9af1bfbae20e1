"""Explanations of a new run on a graph, and what none may say."""

import networkx as nx
import pytest

import unbubble
from tests.support.forked import finished
from tests.support.neo import JOB
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.explain.discretion import telling_rules
from unbubble.settings.config import Job

PLAIN = {"protected": "gender", "predictor": "resource-allocation", "top_k": 3}


@pytest.mark.parametrize("options", [{"max_exposure": 4}, {"infer": "one-hop"}])
def test_an_explanation_agrees_with_suggest(options):
    graph, options = generate(60, undeclared=0.3), PLAIN | options
    rows = {x["target"]: x for x in unbubble.suggest(graph, **options).suggestions.of_person(5)}
    twin = nx.Graph(zip(*(end.tolist() for end in graph.edges[:2]), strict=True))
    for b in {*rows, *range(0, 60, 6)}:
        found = unbubble.explain(graph, id=5, other=b, **options)
        assert (found.listed, found.cause == "linked") == (b in rows, b in twin[5])
        assert found.rank == rows.get(b, {}).get("rank")
        if found.evidence:
            assert found.evidence.mutual == len(nx.common_neighbors(twin, 5, b))
            assert found.cause != "not_a_candidate" or not found.evidence.mutual
        if found.cause in ("listed", "too_low"):
            assert (found.rank_before is None) == (found.score is None) == ("infer" in options)
        assert not any(group in found.model_dump_json() for group in graph.protected[0].groups)


def test_the_command_on_files(tmp_path):
    (tmp_path / "n.csv").write_text("id,tenant\nann,x\nbob,x\ncy,x\ndi,y\n")
    (tmp_path / "e.csv").write_text("source,target\nann,bob\ncy,ann\nann,cy\n")
    files = ["--nodes", "n.csv", "--edges", "e.csv", "--within", "tenant", "--directed"]
    method = ["--fairness", "off", "--predictor", "jaccard"]
    for other, words in (("ann", "ann' follows 'bob'"), ("di", "must agree on 'tenant'")):
        command = finished(tmp_path, "explain", "--id", "bob", "--other", other, *files, *method)
        assert command.wait() == 0, command.err
        assert words in command.out


COUNTRY = "head([(p)-[:LIVES_IN]->()-[:IN]->(c) | c.name])"


@pytest.mark.parametrize(
    ("settings", "telling"),
    [
        ({"filter": {"gender": ["f", "x"], "active": True}}, ["gender"]),
        ({"within": "gender", "public": "gender"}, []),
        ({"suggestable": "ok", "computed": {"ok": "p['gender'] <> 'x'"}}, ["ok"]),
        ({"within": "sex", "computed": {"gender": "toLower(p.`sex`)"}}, ["sex"]),
        ({"within": "eu", "computed": {"gender": COUNTRY, "eu": f"{COUNTRY} IN ['NL']"}}, ["eu"]),
        ({"within": "t", "computed": {"gender": COUNTRY, "t": "[(p)-[:IN]->(t) | t.name]"}}, []),
    ],
)
def test_which_rules_draw_on_a_protected_attribute(settings, telling):
    assert telling_rules(Job(**JOB | settings, fairness="off")) == telling
