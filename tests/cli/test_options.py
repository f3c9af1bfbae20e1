"""No flag, variable or keyword is accepted and then ignored."""

import json
from itertools import combinations

import networkx as nx
import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.forked import finished
from unbubble.algorithms.simulation.synthetic import generate

CLUB = nx.karate_club_graph()
FILES = ["--nodes", "n.csv", "--edges", "e.csv", "--protected", "club"]


@on_one_server
def test_every_command_that_reads_a_job_finds_it_by_the_variable(neo):
    neo.load(generate(60, undeclared=0.2))
    env = {"NEO4J_PASSWORD": neo.server.password, "UNBUBBLE_CONFIG": str(neo.config(file="a.toml"))}
    for arguments in (
        ["audit"],
        ["audit", "friends"],
        ["infer", "--attribute", "gender", "--method", "one-hop", "--out", "out.csv"],
        ["evaluate", "--repeats", "1", "--fairness", "off"],
        ["simulate", "friends", "--rounds", "1"],
    ):
        command = finished(neo.folder, *arguments, env=env)
        assert command.wait() == 0, command.err


@on_one_server
def test_pairs_excluded_by_a_file_count_for_a_job(neo):
    neo.load(generate(60))
    neo.config()
    pairs = "".join(f"{a},{b}\n" for a, b in combinations(range(60), 2))
    (neo.folder / "all.csv").write_text(f"source,target\n{pairs}")
    everyone = ["--rounds", "1", "--acceptance", "flat", "--acceptance-rate", "1", "--json"]
    command = neo.command("simulate", "friends", *everyone, "--exclude", "all.csv")
    assert command.wait() == 0, command.err
    assert json.loads(command.out)["scenarios"][0]["unbubble"][-1]["accepted"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", "friends"], "Name one graph"),
        (["report", "friends"], "Name one graph"),
        (["evaluate", "--protocol", "inference", "--exclude", "x.csv"], "`exclude` would have no"),
        (["evaluate", "--protocol", "paper", "--top-k", "3"], "`top_k` would have no effect"),
        (["suggest", "--out", "o.csv", "--infer-option", "gamma=1"], "Set `infer` too"),
    ],
)
def test_a_flag_that_would_do_nothing(tmp_path, arguments, message):
    command = finished(tmp_path, *arguments, *FILES)
    assert command.wait() == 1
    assert message in command.err


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        (unbubble.audit, {"infer": "zgl"}, "`infer` would have no effect on audit"),
        (unbubble.score, {"pairs": [(0, 9)], "dask": "127.0.0.1:1"}, "`dask` would have no"),
        (unbubble.infer, {"attribute": "club"}, "takes no `protected`"),
        (unbubble.simulate, {"store_sensitive": False}, "`store_sensitive` would have no"),
        (unbubble.evaluate, {"protocol": "inference", "top_k": 3}, "`top_k` would have no"),
        (unbubble.suggest, {"directed": True}, "contradicts the networkx graph"),
        (unbubble.suggest, {"attributes": {"club": [0, 1] * 17}}, "is for a matrix"),
    ],
)
def test_a_keyword_that_would_do_nothing(function, given, message):
    with pytest.raises(unbubble.UnbubbleError, match=message):
        function(CLUB, protected="club", **given)


def test_a_matrix_has_no_times():
    with pytest.raises(unbubble.UnbubbleError, match="holds no times"):
        unbubble.suggest(nx.to_scipy_sparse_array(CLUB), protected="club", time="since")
