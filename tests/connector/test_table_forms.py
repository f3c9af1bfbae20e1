"""One graph in every form that people have it in: edge lists, Neo4j's exports, Parquet, frames."""

import io
import uuid
from datetime import UTC, datetime

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from unbubble.connector.files import frames, text
from unbubble.connector.files.reader import read_graph, read_pairs
from unbubble.connector.memory import from_networkx
from unbubble.errors import UnbubbleError

LINKS = [(10, 20), (10, 30), (20, 30), (30, 40)]
NODES = "id,team\n10,red\n20,blue\n30,red\n40,\n"
DAY, START = 86_400, 1_600_000_000


def lines(form="{},{}", links=LINKS):
    return "".join(form.format(*link, START + DAY * i) + "\n" for i, link in enumerate(links))


EDGES = "source,target\n" + lines()
FORMS = ["csv", "parquet", "polars", "lazy", "pandas"]


@pytest.fixture(autouse=True, params=["small blocks", "one block"])
def blocks(request, monkeypatch):
    if request.param == "small blocks":
        monkeypatch.setattr(text, "BLOCK_CHARACTERS", 3)
        monkeypatch.setattr(text, "CHARACTERS_PER_ROW", 0)
        monkeypatch.setattr(frames, "BLOCK_ROWS", 2)


@pytest.fixture
def read(tmp_path):
    """Read tables given as CSV text, in some form."""

    def table(name, content, form):
        if not isinstance(content, str):
            return content
        if form == "csv":
            (tmp_path / f"{name}.csv").write_text(content)
            return tmp_path / f"{name}.csv"
        if form == "pandas":
            return pd.read_csv(io.StringIO(content))
        frame = pl.read_csv(io.StringIO(content), try_parse_dates=True)
        if form == "parquet":
            frame.write_parquet(tmp_path / f"{name}.parquet")
            return tmp_path / f"{name}.parquet"
        return frame.lazy() if form == "lazy" else frame

    def read(nodes=NODES, edges=EDGES, form="csv", **options):
        for name in {"exclude", "signals", "memberships"} & set(options):
            options[name] = table(name, options[name], form)
        return read_graph(table("nodes", nodes, form), table("edges", edges, form), **options)

    return read


def pairs(graph, rows=None):
    rows = rows or graph.edges
    return list(zip(*(graph.keys[end].tolist() for end in rows[:2]), strict=True))


def groups(graph):
    (column,) = graph.protected
    return [column.groups[code] if code >= 0 else None for code in column.codes]


def circles(graph, kind):
    """Return who shares each thing."""
    rows = graph.memberships[kind]
    members = (rows.sources[rows.targets == thing] for thing in np.unique(rows.targets))
    return sorted(sorted(graph.keys[people].tolist()) for people in members)


EDGE_LISTS = {
    "snap": "# Links from source to target\n# Nodes: 4\n# FromNodeId\tToNodeId\n" + lines("{}\t{}"),
    "a long preamble": "# more\n" * 200 + lines("{} {}"),
    "konect": "% sym unweighted\n% 4 4 4\n" + lines("{} {} "),
    "bare": lines("{} {}"),
    "commas": lines(),
    "aligned": lines("  {}   \t{}"),
    "comments among the rows": lines("{} {}\n# a, 'b\n\n%"),
    "floats": lines("{:.18e} {:.18e}"),
    "names over spaces": "source target\n" + lines("{} {}"),
    "names in a comment": "# target, source\n# 4 links\n" + lines("{1} {0}"),
    "neo4j-admin": ":START_ID(User),since:date,:END_ID(User),:TYPE\n" + lines("{},,{},KNOWS"),
    "saved by a spreadsheet": '"# From","To",\n' + lines('"{}","{}",'),
    "browser": "source,target\n" + lines('"""{}""","""{}"""'),
}


@pytest.mark.parametrize("nodes", [NODES, None])
@pytest.mark.parametrize("form", EDGE_LISTS)
def test_edge_lists(read, form, nodes):
    graph = read(nodes, EDGE_LISTS[form])
    assert (graph.keys.tolist(), pairs(graph)) == ([10, 20, 30, 40], LINKS)
    assert (graph.events, graph.notes) == (None, ())


@pytest.mark.parametrize("nodes", ["id\nann\nbo\ncy\n", None])
def test_names_without_a_header(read, nodes):
    assert pairs(read(nodes, "ann bo\nbo cy\n")) == [("ann", "bo"), ("bo", "cy")]


def test_below_a_header_an_id_may_start_like_a_comment(read):
    graph = read(None, "#source,target\na,b\nb,#c\n#c,a\n")
    assert pairs(graph) == [("#c", "a"), ("#c", "b"), ("a", "b")]


@pytest.mark.parametrize(
    "nodes",
    [
        NODES.replace("id,team", "userId:ID(User),team:string"),
        "id:int,:ID,team,:LABEL\n1,10,red,A;B\n2,20,blue,A\n3,30,red,A\n4,40,,A\n",
        'u.id,u.team\n"""10""","""red"""\n"""20""","""blue"""\n30,"""red"""\n40,null\n',
    ],
)
def test_nodes_from_the_tools_of_neo4j(read, nodes):
    graph = read(nodes, protected=["team"])
    assert (pairs(graph), groups(graph)) == (LINKS, ["red", "blue", "red", None])


@pytest.mark.parametrize("form", FORMS)
def test_own_column_names(read, form):
    nodes, edges = NODES.replace("id", "uid"), "follower,followed\n" + lines("{1},{0}")
    names = {"id_column": "uid", "source_column": "followed", "target_column": "follower"}
    blocked = "follower,followed\n10,40\n"
    graph = read(nodes, edges, form, protected=["team"], directed=True, exclude=blocked, **names)
    assert (pairs(graph), groups(graph)) == (LINKS, ["red", "blue", "red", None])
    assert pairs(graph, graph.excluded) == [(10, 40)]
    flags = form in ("csv", "parquet")
    ends = "--source-column and --target-column" if flags else "`source_column` and `target_column`"
    with pytest.raises(UnbubbleError, match=f"'followed'.*{ends}"):
        read(None, edges, form)
    with pytest.raises(UnbubbleError, match="--id-column" if flags else "`id_column`"):
        read(nodes, EDGES, form)


def test_konect_has_weight_then_time(read):
    edges = "% asym positive\n" + lines("{0} {1}\t{0} {2}")
    graph = read(None, edges, weight="weight")
    assert graph.edges.weights.tolist() == [10, 10, 20, 30]
    assert graph.edges.times.tolist() == [START + DAY * i for i in range(4)]
    assert "dated by column 4" in graph.notes[0]
    assert "--directed" in graph.notes[1]
    assert read(None, edges, time="off").edges[2:] == (None, None)


def test_other_unnamed_columns_are_not_guessed(read):
    edges = lines("{0}\t{1}\t\t{2}")
    graph = read(None, edges)
    assert graph.edges[2:] == (None, None)
    assert "2 columns are not used" in graph.notes[0]
    graph = read(None, edges, weight="3", time="4")
    assert np.isnan(graph.edges.weights).all()
    assert graph.edges.times[0] == START
    with pytest.raises(UnbubbleError, match=r"nothing says which is 'when'.*--time 4"):
        read(None, edges, time="when")
    assert read(None, lines("{} {} {}"), time="when").edges.times[0] == START


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("heading", ["timestamp", "Time"])
def test_a_time_column_is_used_unless_off(read, form, heading):
    edges = f"source,target,{heading}\n20,10,2020-01-03\n10,20,2020-01-01\n40,30,2020-01-02\n"
    graph = read(edges=edges, form=form)
    assert pairs(graph, graph.events) == [(10, 20), (40, 30), (20, 10)]
    assert (graph.events.times / DAY).tolist() == [18262, 18263, 18264]
    assert f"dated by the column '{heading}'" in graph.notes[0]
    assert read(edges=edges, form=form, time=heading).notes == ()
    assert read(edges=edges, form=form, time="off").events is None
    assert read(edges=f"source,target,{heading}\n10,20,3\n", weight=heading).events is None


@pytest.mark.parametrize("table", ["edges", "signals"])
def test_ambiguous_units_name_their_lines(read, table):
    times = [START + 1000 * row for row in range(40)]
    times[5:8] = [time // 1000 for time in times[5:8]]
    rows = "source,target,time,type\n\n10,30,,call\n" + "".join(f"10,20,{t},sms\n" for t in times)
    with pytest.raises(UnbubbleError, match=rf"{table}\.csv, lines 9, 10, 11: 3 times"):
        read(**{table: rows})


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("nodes", [NODES + "50,\n60,\n", None])
def test_signals_and_memberships(read, form, nodes):
    signals = "source,target,type,time\n50,10,call,5\n10,50,sms,3\n10,20,sms,4\n20,10,call,6\n"
    members = "source,target,weight\n60,chess,2\n10,go,1\n20,,1\n10,chess,5\n40,10,1\n"
    graph = read(nodes, form=form, signals=signals, memberships=members)
    assert (graph.keys.tolist(), pairs(graph)) == ([10, 20, 30, 40, 50, 60], LINKS)
    assert pairs(graph, graph.signals["call"]) == [(50, 10), (20, 10)]
    assert graph.signals["sms"].times.tolist() == [3, 4]
    assert circles(graph, "membership") == [[10], [10, 60], [40]]
    assert sorted(graph.memberships["membership"].weights) == [1, 1, 2, 5]


def test_names_and_types_compare_as_groups_do_and_ids_exactly(read):
    rows = "10,Café Zoë,club\n20,CAFE\u0301  ZOË,Club\n30,a1X,club.\n40,a1x,club\n10,go,\n"
    graph = read(memberships="source,target,type\n" + rows)
    assert {kind.lower(): circles(graph, kind) for kind in graph.memberships} == {
        "club": [[10, 20], [30], [40]],
        "membership": [[10]],
    }


@pytest.mark.parametrize("form", FORMS)
def test_rules(read, form):
    nodes = "id,org,open,on\n40,a,true,1\n10,A,false,1\n20,a,,0\n30,,true,\n"
    rules = read(nodes, form=form, within=["org"], suggestable="open", recipients="on").rules
    assert rules.partition[1] == rules.partition[3]
    assert len(set(rules.partition)) == 3
    assert rules.suggestable.tolist() == [False, False, True, True]
    assert rules.recipients.tolist() == [True, False, False, True]


LIKES = {"id": [40, 10, 20, 30], "likes": [["go"], ["chess", "go"], [], None]}


@pytest.mark.parametrize(
    "nodes",
    [
        "id:ID,likes:string[]\n40,go\n10,chess;go\n20,\n30,\n",
        'p.id,p.likes\n40,[go]\n10,"[chess, ""go""]"\n20,[]\n30,null\n',
        pd.DataFrame(LIKES).to_csv(),
        pd.DataFrame(LIKES),
        pl.DataFrame(LIKES),
    ],
    ids=["neo4j-admin", "browser", "saved by pandas", "pandas", "polars"],
)
def test_a_list_valued_property_is_a_membership(read, nodes):
    assert circles(read(nodes, properties=["likes"]), "likes") == [[10], [10, 40]]


def test_networkx_keeps_lists_and_events():
    g = nx.MultiDiGraph()
    g.add_nodes_from((key, {"likes": likes}) for key, likes in zip(*LIKES.values(), strict=True))
    g.add_edges_from([(20, 10, {"t": 3}), (10, 20, {"t": 1}), (10, 20, {"t": 2})])
    graph = from_networkx(g, properties=["likes"], time="t")
    assert circles(graph, "likes") == [[10], [10, 40]]
    assert pairs(graph, graph.events) == [(10, 20), (10, 20), (20, 10)]
    for order in ([10, 20], [20, 10]):
        mutual = nx.MultiGraph([(*order, {"t": 1}), (*order, {"t": 2})])
        graph = from_networkx(mutual, time="t")
        assert pairs(graph, graph.events) == [(10, 20), (10, 20)]


def test_the_types_of_pandas(read):
    ids = [uuid.UUID(int=number) for number in range(3)]
    team = pd.Categorical(["red", None, "blue"])
    nodes = pd.DataFrame({"team": team}, index=pd.Index(ids, name="id"))
    when = pd.to_datetime(["2020-01-01 01:00", "2020-01-02 01:00"]).tz_localize("Europe/Paris")
    weights = pd.array([2, None], "Int64")
    edges = pd.DataFrame({"source": ids[:2], "target": ids[1:], "time": when, "w": weights})
    graph = read(nodes, edges, protected=["team"], weight="w")
    assert (graph.keys.tolist(), groups(graph)) == (list(map(str, ids)), ["red", None, "blue"])
    np.testing.assert_equal(graph.edges.weights, [2, np.nan])
    assert graph.edges.times[0] == datetime(2020, 1, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_the_type_of_its_ids(read, frame):
    assert pairs(read(None, frame({"source": ["1"], "target": ["2"]}))) == [("1", "2")]
    assert pairs(read(None, frame({"source": [1.0], "target": [2]}))) == [(1, 2)]
    asked = frame({"source": [40, 10], "target": [20, 40], "label": [True, False]})
    found = read_pairs(asked, read(), label=True)
    assert [column.tolist() for column in found] == [[3, 0], [1, 3], [True, False]]


def test_without_nodes_an_excluded_stranger_is_nobody(read):
    graph = read(None, exclude="source,target\n10,99\n10,40\n")
    assert (graph.n, pairs(graph, graph.excluded)) == (4, [(10, 40)])


def test_links_of_several_types_are_pointed_out(read):
    graph = read(edges=":START_ID,:END_ID,:TYPE\n10,20,KNOWS\n10,30,BLOCKED\n")
    assert "2 types, and all count as links" in graph.notes[0]


ALONE = {"nodes": None}
FAULTS = [
    ({"edges": "source,target,time\n10,20,noon\n"}, "line 2: the 'time' is not .* --time off"),
    ({"edges": "source,target,time\n10,20,noon\n", "form": "pandas"}, 'row 0: .*time="off"'),
    ({"edges": EDGES + "10,99\n", "form": "polars"}, "edges frame, row 4: the target '99'"),
    ({"edges": "# a\n10 20\n\n10 99\n"}, "line 4: the target '99'"),
    ({"edges": "10 20\n", "weight": "w"}, "2 columns and no header"),
    ({"edges": "% bip unweighted\n10 20\n"}, "two kinds of node.*--memberships"),
    ({"edges": ":START_ID(User),:END_ID(Club)\n10,20\n"}, "two kinds of node"),
    ({"source_column": "target"}, "are one column"),
    ({**ALONE, "edges": "ann bo\ncy di\n"}, "first line has 'ann', 'bo'. Start the file"),
    ({**ALONE, "edges": EDGES + "source,target\n"}, "line 6: 'source' is unlike the other ids"),
    ({**ALONE, "edges": EDGES + "10,#DIV/0!\n"}, "line 6: '#DIV/0!' is unlike the other ids"),
    ({**ALONE, "edges": "source,target\na,b\nc,null\n"}, "line 3: the target is empty"),
    ({**ALONE, "edges": "source,target\n"}, "no rows"),
    ({**ALONE, "within": ["org"]}, "'org' would be a column of the nodes.*--nodes"),
    (
        {**ALONE, "edges": pl.DataFrame({"source": [2.0**60], "target": [1]})},
        "too long for a float",
    ),
    ({"nodes": pl.DataFrame(LIKES), "protected": ["likes"]}, "holds lists"),
    ({"nodes": pl.DataFrame({"id": [1], "x": [{"a": 1}]}), "protected": ["x"]}, "has maps"),
    ({"signals": [(10, 20)]}, "`signals` is a list. Give a path"),
]


@pytest.mark.parametrize(("options", "message"), FAULTS)
def test_faults(read, options, message):
    with pytest.raises(UnbubbleError, match=message):
        read(**options)


def test_a_damaged_parquet_file(tmp_path):
    (tmp_path / "edges.parquet").write_text(EDGES)
    with pytest.raises(UnbubbleError, match="as Parquet"):
        read_graph(None, tmp_path / "edges.parquet")
