"""What the Python functions take in place of a pair of CSV files."""

import networkx as nx
import pandas as pd
import polars as pl
import pytest

import unbubble
from unbubble.errors import UnbubbleError
from unbubble.jobs.inputs.sources import open_graph

CLUB = nx.karate_club_graph()
NODES = {"id": list(CLUB), "club": [club for _, club in CLUB.nodes(data="club")]}
EDGES = {"source": [u for u, _ in CLUB.edges], "target": [v for _, v in CLUB.edges]}
PLAIN = {"predictor": "adamic-adar", "fairness": "off", "top_k": 3}


def lists(graph, **options):
    table = unbubble.suggest(graph, **PLAIN, **options).suggestions.table()
    return list(zip(table["source"].tolist(), table["target"].tolist(), strict=True))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_stand_wherever_files_do(frame, tmp_path):
    nodes, edges, expected = frame(NODES), frame(EDGES), lists(CLUB)
    for graph in (edges, (nodes, edges), unbubble.Files(None, edges), unbubble.Files(nodes, edges)):
        assert lists(graph, out=tmp_path / "out.csv") == expected
    asked = frame({"source": [expected[0][0]], "target": [expected[0][1]]})
    assert expected[0] not in lists(unbubble.Files(nodes, edges, asked))
    found = unbubble.audit((nodes, edges), protected="club", suggestions=asked)
    assert found == unbubble.audit(CLUB, protected="club", suggestions=expected[:1])
    matrix = nx.to_pandas_adjacency(CLUB)
    assert unbubble.audit(matrix, attributes=nodes, protected="club", suggestions=asked) == found


def test_pairs_may_have_the_edges_column_names():
    own = {"source": "user", "target": "friend"}
    asked = pl.DataFrame({"source": [2, 16], "target": [33, 25]})
    options = {"predictor": "jaccard", "fairness": "off"}
    names = {f"{end}_column": name for end, name in own.items()}
    for pairs in (asked, asked.rename(own)):
        scored = unbubble.score(pl.DataFrame(EDGES).rename(own), pairs, **names, **options)
        assert scored.table()["predicted"].tolist() == [1, 0]


def test_a_task_without_time_leaves_the_column_alone():
    tables = pl.DataFrame(NODES), pl.DataFrame(EDGES).with_columns(time=pl.lit("noon"))
    assert unbubble.audit(tables, protected="club").modularity == pytest.approx(0.358, abs=1e-3)
    with pytest.raises(UnbubbleError, match='time="off"'):
        lists(tables)
    assert lists(tables, time="off") == lists(CLUB)


@pytest.mark.parametrize("graph", [CLUB, nx.to_scipy_sparse_array(CLUB)], ids=["nx", "matrix"])
def test_evidence_goes_with_a_graph_in_memory(graph):
    signals = pd.DataFrame({"source": [30], "target": [4], "type": ["call"]})
    memberships = pl.DataFrame({"source": [9, 11], "target": ["go", "go"]})
    options = {"fairness": "off", "signals": signals, "memberships": memberships}
    built, _ = open_graph("suggest", graph, None, options)
    assert [end.tolist() for end in built.signals["call"][:2]] == [[30], [4]]
    assert [end.tolist() for end in built.memberships["membership"][:2]] == [[9, 11], [0, 0]]
    with pytest.raises(UnbubbleError, match="`memberships`"):
        open_graph("suggest", built, None, options)


def test_an_edge_list_alone_is_never_overwritten(tmp_path):
    nx.write_edgelist(CLUB, path := tmp_path / "club.txt", data=False)
    assert lists(path) == lists(CLUB)
    with pytest.raises(UnbubbleError, match="also an input"):
        lists(path, out=path)
