"""With fairness off, nothing need be protected."""

import json

import networkx as nx
import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.forked import finished
from unbubble import UnbubbleError

GRAPH = unbubble.generate(400)
PLAIN = {"predictor": "resource-allocation", "fairness": "off"}


def test_the_lists_are_those_with_an_attribute():
    bare, known = (
        unbubble.suggest(GRAPH, **PLAIN, **more) for more in ({}, {"protected": "gender"})
    )
    assert (
        bare.suggestions.table()["target"].tolist() == known.suggestions.table()["target"].tolist()
    )
    assert (bare.summary.attributes, bare.summary.recall) == ([], known.summary.recall)


@pytest.mark.parametrize("protocol", ["ranking", "paper"])
def test_an_evaluation_has_accuracy_alone(protocol, tmp_path):
    plot = tmp_path / "plot.svg"
    found = unbubble.evaluate(GRAPH, protocol=protocol, predictors="jaccard", repeats=1, plot=plot)
    _, table = found.describe()
    assert [row[0] for row in table.rows] == ["jaccard"] and float(table.rows[0][1]) > 0.1
    assert "jaccard" in plot.read_text("utf-8")


def test_pairs_are_scored():
    scored = unbubble.score(nx.karate_club_graph(), [(2, 33), (16, 25)], **PLAIN)
    assert scored.table()["predicted"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        (unbubble.suggest, {}, "--protected.*--fairness off"),
        (unbubble.evaluate, {"post_processors": "greedy"}, "--protected.*--fairness off"),
        (unbubble.evaluate, {"protocol": "inference"}, "inference protocol needs one"),
        (unbubble.simulate, PLAIN, "simulate needs one"),
        (unbubble.audit, {}, "audit needs one"),
        (unbubble.suggest, {"predictor": "flip", "fairness": "off"}, "flip needs"),
    ],
)
def test_what_needs_groups_says_so(function, given, message):
    with pytest.raises(UnbubbleError, match=message):
        function(GRAPH, **given)


@on_one_server
def test_a_job_runs_and_is_watched(neo):
    neo.load(GRAPH)
    config = neo.config(protected=[], fairness="off")
    config.write_text(f'metrics_file = "m.prom"\n{config.read_text()}')
    for arguments in (["check"], ["run"], ["run"], ["report"], ["query", "suggestions", "--id=1"]):
        command = finished(neo.folder, *arguments, env=neo.env)
        assert command.wait() == 0, command.err
    status = json.loads(finished(neo.folder, "status", "--json", env=neo.env).out)
    last = status["jobs"]["friends"]["last_published"]
    assert last["real_offered"] == last["suggestions"] == 4000 and "q_before" not in last
    assert "recall" in (neo.folder / "m.prom").read_text()
    page = (neo.folder / "report.html").read_text("utf-8").partition("<body>")[2]
    assert "No attribute is protected" in page and "Recall" in page
    assert "ccepted modred" not in page
    assert "protects nothing" in finished(neo.folder, "query", "modularity", env=neo.env).err
