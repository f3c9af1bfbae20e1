import gzip
import math
import os
from datetime import UTC, date, datetime

import networkx as nx
import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_array

from tests.support import datasets
from unbubble.connector.columns import positions_of
from unbubble.connector.files import output, text
from unbubble.connector.files.output import check_writable, write_table
from unbubble.connector.files.reader import read_graph, read_pairs
from unbubble.connector.memory import from_matrix, from_networkx
from unbubble.errors import UnbubbleError

NODES = "id,gender,age\n3,féminin,20.5\n1,männlich,\n2,,31\n"
EDGES = "source,target\n1,2\n3,1\n2,1\n3,3\n"


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    def read(nodes=NODES, edges=EDGES, **options):
        return read_graph(save("nodes.csv", nodes), save("edges.csv", edges), **options)

    return read


def links(graph, edges=None):
    edges = edges or graph.edges
    return list(zip(graph.keys[edges.sources], graph.keys[edges.targets], strict=True))


def values(attribute):
    if attribute.numeric:
        return [None if math.isnan(number) else number for number in attribute.numbers]
    return [attribute.groups[code] if code >= 0 else None for code in attribute.codes]


def column(*cells, separator=","):
    return f"id{separator}x\n" + "".join(f"{i}{separator}{c}\n" for i, c in enumerate(cells, 1))


SAVED = {
    "clean": NODES,
    "gzip": gzip.compress(NODES.encode()),
    "bom": NODES.encode("utf-8-sig"),
    "utf-16": NODES.replace(",", "\t").encode("utf-16"),
    "cp1252": NODES.encode("cp1252"),
    "decimal comma": "sep=;\n" + NODES.replace(",", ";").replace(".", ","),
    "bars": NODES.replace(",", "|"),
    "crlf": NODES.replace("\n", "\r\n"),
    "cr": NODES.replace("\n", "\r"),
    "spaces": NODES.replace(",", " , "),
    "loose quotes": NODES.replace(",männlich", ', "männlich"'),
    "header": NODES.replace("id,gender", "ID, Gender "),
    "titles": "Members, 2024\n\n" + NODES,
    "empty rows": NODES.replace("\n1", "\n\n  \n1") + ",,\n\n",
    "float ids": NODES.replace("\n3", "\n3.0").replace("\n1", "\n1.0e+00"),
    "no last line end": NODES.rstrip(),
    "separate accents": NODES.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(read, form):
    graph = read(SAVED[form], protected=["gender"], properties=["age"], numeric=["age"])
    assert graph.keys.dtype == np.int64
    assert links(graph) == [(1, 2), (1, 3)]
    assert values(graph.protected[0]) == ["männlich", None, "féminin"]
    assert values(graph.properties[0]) == [None, 31, 20.5]


@pytest.mark.parametrize("name", ["reed98", "deezer-europe"])
def test_real_graphs_match_a_plain_read(name, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 20_000)
    graph = read_graph(*datasets.files(name), protected=["gender"])
    plain = datasets.load(name, "gender")
    assert links(graph) == links(plain)
    assert values(graph.protected[0]) == values(plain.protected[0])


@pytest.mark.parametrize("odd", ["007", "+7", "-0", "1.5", "1.000", "1e5", "9" * 20, "NA"])
def test_one_id_that_is_no_plain_integer_keeps_all_as_text(read, odd):
    graph = read(f"id\n7\n{odd}\n1\n", f"source,target\n7,{odd}\n")
    assert graph.keys.tolist() == sorted(["1", "7", odd])
    assert links(graph) == [tuple(sorted(["7", odd]))]


@pytest.mark.parametrize("keys", [[4, 0, 2], [-(2**63), 2**63 - 1, 2], [10**12, 0, 2]])
def test_positions_of_integers(keys):
    found = positions_of(pl.Series([*keys[::-1], 1, -1, -3, 5, 99, None]), pl.Series(keys))
    assert found.dtype == np.int32
    assert found.tolist() == [2, 1, 0] + [-1] * 6


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["female", "NA", "null", "None"], ["female", None, None, "None"]),
        (["DE", "NA", "N/A"], ["DE", "NA", None]),
        (["1", "2.0", "NA"], [1, 2, None]),
        (["male", "male.", "U.S."], ["male", "male", "U.S."]),
        (["", "", ""], [None, None, None]),
    ],
)
def test_groups(read, cells, expected):
    assert values(read(column(*cells), protected=["x"]).protected[0]) == expected


@pytest.mark.parametrize("numeric", [[], ["x"]])
def test_declined_is_apart_from_unknown(read, numeric):
    nodes = column("4", "Not Saying", "", "N/A", "-1.0")
    graph = read(nodes, protected=["x"], numeric=numeric, declined=["not saying", "n/a", -1])
    assert values(graph.protected[0]) == [4, None, None, None, None]
    assert graph.protected[0].declined.tolist() == [False, True, False, True, True]


def test_direction_weights_times_and_exclusions(read, save):
    edges = (
        "source,target,w,t\n1,2,1,1970-01-02\n1,2,5,90000\n2,1,NA,1970-01-01T01:00:01.5+01:00\n"
        "3,1,2,\n3,2,0,1970-01-01 00:01:00Z\n"
    )
    blocked = save("blocked.csv", "source,target\n3,2\n")
    graph = read(edges=edges, directed=True, weight="w", time="t", exclude=blocked)
    assert links(graph) == [(1, 2), (2, 1), (3, 1), (3, 2)]
    np.testing.assert_equal(graph.edges.weights, [5, np.nan, 2, 0])
    np.testing.assert_equal(graph.edges.times, [86400, 1.5, np.nan, 60])
    assert links(graph, graph.excluded) == [(2, 3)]


def test_a_graph_may_have_no_links(read):
    assert read(edges="source,target,w,t\n", weight="w", time="t").edges.size == 0


NUMERIC = {"protected": ["x"], "numeric": ["x"]}
FAULTS = [
    ({"protected": ["gendre"]}, "no column 'gendre'. Did you mean 'gender'"),
    ({"protected": ["age"], "numeric": ["agee"]}, "Did you mean 'age'"),
    ({"nodes": "1,secret\n2,secret\n", "protected": ["x"]}, "no column 'id'. Start the file"),
    ({"nodes": "id,x,x\n1,a,b\n", "protected": ["x"]}, "2 columns named 'x'"),
    ({"nodes": ""}, "is empty"),
    ({"nodes": "id\n"}, "no rows"),
    ({"nodes": "Title\nid\n1\n\n2\n1.0\n"}, "line 6: the id '1.0' is also on line 3"),
    ({"nodes": 'id,x\n1,"a\nb"\n,secret\n'}, "line 4: the id is empty"),
    ({"nodes": NODES + "Total,,51.5\n"}, "line 5: the id 'Total'"),
    ({"nodes": column("a", '"secret', "b")}, "line 3: a quoted cell"),
    ({"nodes": column("a", "secret,b")}, "line 3: this row has more cells"),
    ({"nodes": column("1", "1", "secret"), **NUMERIC}, "line 4: the 'x' is not a finite number"),
    ({"nodes": column("1990-01-02", "01/02/1990"), **NUMERIC}, "line 3: .* like 2024-12-31"),
    ({"nodes": column("1", "1,234", separator=";"), **NUMERIC}, "line 3: .* or thousands"),
    ({"nodes": gzip.compress(NODES.encode())[:-12]}, "cut short"),
    ({"nodes": bytes(range(256)) * 4}, "not a text file"),
    ({"edges": EDGES + "\n1,9\n8,1\n"}, "line 7: the target '9' is not an id"),
    ({"edges": EDGES + "01,2\n"}, "line 6: the source '01' is not an id"),
    ({"edges": EDGES + "1\n"}, "line 6: the target is empty"),
    ({"edges": "source,target,w\n1,2,-1\n", "weight": "w"}, "line 2: the 'w' is negative"),
    ({"edges": "source,target,t\n1,2,01/02/2024\n", "time": "t"}, "line 2: .* like 2024-12-31"),
]


@pytest.mark.parametrize("block", [3, 1000])
@pytest.mark.parametrize(("options", "message"), FAULTS)
def test_faults_name_the_place_and_no_protected_value(read, monkeypatch, block, options, message):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    with pytest.raises(UnbubbleError, match=message) as caught:
        read(**options)
    assert "secret" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(UnbubbleError, match=r"Cannot read .*absent\.csv"):
        read_graph(tmp_path / "absent.csv", tmp_path)


def test_stray_quotes_join_no_rows(read):
    graph = read(column("5'11\"", "6'", "6'1\""), protected=["x"])
    assert values(graph.protected[0]) == ["5'11\"", "6'", "6'1\""]


def test_pairs_keep_their_order_and_repeats(read, save):
    path = save("pairs.csv", "label,target,source\n1,1,3\nFalse,2,2\n0.0,1,3\n")
    sources, targets, labels = read_pairs(path, read(), label=True)
    assert (sources.tolist(), targets.tolist()) == ([2, 1, 2], [0, 1, 0])
    assert (sources.dtype, labels.tolist()) == (np.int32, [True, False, False])
    assert len(read_pairs(path, read())) == 2
    with pytest.raises(UnbubbleError, match="line 2: the label"):
        read_pairs(save("pairs.csv", "source,target,label\n1,2,2\n"), read(), label=True)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_written_ids_are_inert_and_read_back(tmp_path, monkeypatch, name):
    monkeypatch.setattr(output, "ROWS_AT_ONCE", 4)
    ids = ["=1+1", "@a", "-a", "+a", "'=b", "'c", "-5", "007", 'a,"b"\nc', "日本"]
    path = tmp_path / name
    write_table(path, {"id": ids, "source": np.array(ids, object), "target": np.array(ids[::-1])})
    written = pl.read_csv(path, infer_schema=False)["id"].to_list()
    assert written == ["'" + text for text in ids[:5]] + ids[5:]
    graph = read_graph(path, path)
    assert graph.keys[read_pairs(path, graph)[0]].tolist() == ids


def test_written_numbers(tmp_path):
    path = tmp_path / "out.csv"
    write_table(path, {"a": np.array([-0.1 - 0.2, np.nan]), "b": [math.nan, -3], "c": [None, 0.1]})
    assert path.read_text() == "a,b,c\n-0.30000000000000004,,\n,-3,0.1\n"
    write_table(path, {"a": np.empty(0), "b": []})
    assert path.read_text() == "a,b\n"


def test_a_failed_write_leaves_the_old_file(save, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "ROWS_AT_ONCE", 2)
    path = save("out.csv", "old")
    with pytest.raises(pl.exceptions.ShapeError):
        write_table(path, {"a": [1, 2, 3, 4], "b": [1, 2]})
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_redirected_output_is_added_to_and_not_replaced(save):
    log = save("log.txt", "before\n")
    with log.open("a") as stream:
        write_table(f"/dev/fd/{stream.fileno()}", {"a": [1]})
    assert log.read_text() == "before\na\n1\n"


def test_check_writable(save, tmp_path):
    nodes = save("nodes.csv", NODES)
    (tmp_path / "link.csv").symlink_to(nodes)
    for name, message in {"link.csv": "an input", ".": "a folder", "no/a": "Cannot write"}.items():
        with pytest.raises(UnbubbleError, match=message):
            check_writable(tmp_path / name, [None, nodes])
    check_writable(tmp_path / "out.csv", [nodes])
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_networkx(kind):
    g = kind()
    g.add_nodes_from([("b", {"gender": "f"}), (1, {"gender": "rather not"}), "a"])
    g.add_edge("b", "a", w=1, t=date(1970, 1, 2))
    g.add_edge("b", "a", w=np.float32(3), t=datetime(1970, 1, 3, tzinfo=UTC))
    g.add_edge(1, "a")
    graph = from_networkx(g, protected=["gender"], declined=["rather not"], weight="w", time="t")
    assert links(graph) == [(1, "a"), ("b", "a") if g.is_directed() else ("a", "b")]
    assert values(graph.protected[0]) == [None, None, "f"]
    np.testing.assert_equal(graph.edges[2:], ([np.nan, 3], [np.nan, 86400]))
    with pytest.raises(UnbubbleError, match="Did you mean 'gender'"):
        from_networkx(g, protected=["Gender"])
    with pytest.raises(UnbubbleError, match="not a number"):
        from_networkx(g, weight="t")


def test_matrix():
    matrix = coo_array(([2, 1, 0, 4], ([1, 1, 0, 2], [0, 0, 2, 1])), shape=(3, 3))
    graph = from_matrix(matrix, {"g": np.array([1, 2, np.nan])}, protected=["g"], weight="entries")
    assert (links(graph), graph.edges.weights.tolist()) == ([(0, 1), (1, 2)], [3, 4])
    assert values(graph.protected[0]) == [1, 2, None]
    assert links(from_matrix(matrix.toarray(), directed=True)) == [(1, 0), (2, 1)]
    with pytest.raises(UnbubbleError, match="2 values for 3 people"):
        from_matrix(matrix, {"g": [1, 2]}, protected=["g"])
    with pytest.raises(UnbubbleError, match="square"):
        from_matrix(coo_array((2, 3)))
