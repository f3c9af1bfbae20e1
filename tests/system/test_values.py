"""One rule for groups, unknown and declined, behind every door and in the pack's queries."""

import csv
from collections import Counter
from datetime import date, datetime

import networkx as nx
import numpy as np
import pytest

from tests.support import datasets
from tests.support.operating import configure, database_of
from unbubble import UnbubbleError
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.connector.files import reader as files
from unbubble.connector.memory import from_networkx
from unbubble.connector.neo4j import reader
from unbubble.cypher.pack import find_query
from unbubble.graph.attribute import Attribute
from unbubble.jobs.query import ask
from unbubble.jobs.statistics.small_counts import FEWEST_PAIRS, FEWEST_PEOPLE

DECLINED = ["prefer not to say", "don't ask", -1]
NO, BLANK = "declined", "unknown"
COLUMNS = {
    "words": {
        "féminin": ["féminin", " FE\u0301MININ ", "Féminin.", "'féminin'"],
        "non binary": ["Non  binary", "non\u00a0binary", "non\tbinary\n", "\uff4eon binary"],
        "strasse": ["Straße", "STRASSE"],
        "2008": [2008, 2008.0, "2008", "2008.0", "2008,00", "2.008E+03"],
        "007": ["007"],
        "7": [7],
        "2.5": [2.5, "2.5"],
        "true": [True, "TRUE"],
        "none": ["None"],
        NO: [
            *("Prefer not to say.", '"prefer not to say"', "\u201cPREFER NOT TO SAY.\u201d"),
            *("Don\u2019t ask", -1.0, "-1"),
        ],
        BLANK: [None, "", " ", float("nan"), "N/A", "n/a.", "NA", "null", "NULL", "#N/A", "\\N"],
    },
    "codes": {
        "de": ["DE", "de "],
        "fr": ["FR"],
        "na": ["NA", "na"],
        NO: ["Prefer not to say"],
        BLANK: ["N/A", None],
    },
}


def through_each_door(neo, g, **options):
    """Return the graph as Python, files and Neo4j give it."""
    nodes, edges = neo.folder / "nodes.csv", neo.folder / "edges.csv"
    tables = {nodes: [("id", "gender"), *g.nodes(data="gender")]}
    for path, rows in (tables | {edges: [("source", "target"), *g.edges]}).items():
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    neo.query(
        "UNWIND $rows AS row CREATE (:Person {id: row[0], gender: row[1]})", rows=tables[nodes][1:]
    )
    neo.query(
        "UNWIND $rows AS row MATCH (a:Person {id: row[0]}), (b:Person {id: row[1]}) "
        "CREATE (a)-[:KNOWS]->(b), (a)-[:SUGGESTED {job: 'friends'}]->(b)",
        rows=list(g.edges),
    )
    job = configure(neo, {"friends": options}).jobs["friends"]
    return job, [
        from_networkx(g, protected=["gender"], **options),
        files.read_graph(nodes, edges, protected=["gender"], **options),
        reader.read_graph(database_of(neo), "friends", job),
    ]


@pytest.mark.parametrize("column", COLUMNS)
def test_every_door_and_query_finds_the_same_groups(neo, column):
    people = [(group, value) for group, values in COLUMNS[column].items() for value in values] * 5
    meant = [group for group, _ in people]
    g = nx.gnm_random_graph(len(people), 8 * len(people), seed=0)
    nx.set_node_attributes(g, dict(enumerate(value for _, value in people)), "gender")
    job, graphs = through_each_door(neo, g, declined=DECLINED)
    names = sorted(set(meant) - {NO, BLANK})
    groups = [{p for p in g if meant[p] == name} for name in names]
    q = nx.community.modularity(g.subgraph(set().union(*groups)), groups)
    for graph in graphs:
        (found,) = graph.protected
        assert [names[code] if code >= 0 else None for code in found.codes] == [
            group if group in names else None for group in meant
        ]
        assert found.declined.tolist() == [group == NO for group in meant]
        assert segregation_of(graph, found).value == pytest.approx(q)
    assert "N/A" in graphs[-1].protected[0].blanks

    modularity, mix = (
        ask(database_of(neo), "friends", job, find_query(name), {})
        for name in ("modularity", "group-mix")
    )
    assert modularity == [{"modularity": pytest.approx(q)}]
    large = {name for name in names if meant.count(name) >= FEWEST_PEOPLE}
    counts = Counter((meant[a], meant[b]) for a, b in g.edges)
    assert {(row["source"], row["target"]): row["suggestions"] for row in mix} == {
        ends: count for ends, count in counts.items() if {*ends} <= large and count >= FEWEST_PAIRS
    }


def test_dates_are_numbers_behind_every_door(neo):
    born = [date(1990, 1, 1), datetime(2000, 7, 2, 8), "1996-07-02", "1980/1/1", "N/A", "no"]
    g = nx.path_graph(len(born))
    nx.set_node_attributes(g, dict(enumerate(born)), "gender")
    for graph in through_each_door(neo, g, numeric=["gender"], declined=["no"])[1]:
        (found,) = graph.protected
        np.testing.assert_equal(found.numbers, [1990, 2000.5, 1996.5, 1980, np.nan, np.nan])
        assert found.dates and found.declined.tolist() == [False] * 5 + [True]


def test_what_pandas_and_numpy_leave_empty_is_unknown():
    pd = pytest.importorskip("pandas")
    days = ["1990-01-01", None, "1991-01-01"]
    for column in (
        pd.Series([1990, None, 1991], dtype="Int64"),
        pd.Series(days, dtype="string"),
        pd.to_datetime(days),
        np.array(days, "datetime64[ns]"),
    ):
        assert Attribute.from_values("x", column).codes.tolist() == [0, -1, 1]
        numbers = Attribute.from_values("x", column, numeric=True).numbers
        np.testing.assert_equal(numbers, [1990, np.nan, 1991])


@pytest.mark.parametrize("odd", ["01/02/1990", "1990-13-45", 5])
def test_a_date_that_cannot_be_read_is_refused_without_showing_it(odd):
    with pytest.raises(UnbubbleError, match="dates like 2024-12-31") as error:
        Attribute.from_values("born", ["1990-01-01", odd], numeric=True)
    assert "1990" not in str(error.value)


@pytest.mark.parametrize(
    ("shift", "strays"),
    [(-1988, [999]), (-1988, [999, 9999, -999]), (0, [0]), (0, [0] * 100), (0, [1e300])],
)
def test_wild_values_do_not_erase_r(shift, strays):
    graph = datasets.load("amherst41", "year", numeric=["year"])
    values = graph.protected[0].numbers + shift

    def r(first):
        values[: len(strays)] = first
        return segregation_of(graph, Attribute.from_values("x", values, numeric=True)).value

    assert r(strays) == pytest.approx(r(np.nan))
    assert r(strays) > 0.65


def test_impossible_ages_are_unknown_however_they_are_spread():
    age = Attribute.from_values("age", [*range(18, 90), 0, -1, 150, 400, 999], numeric=True)
    assert age.known.tolist() == [True] * 72 + [False] * 5


CLEAN = {
    "incomes": lambda rng, n: rng.lognormal(10, 1.2, n).round(),
    "wealth": lambda rng, n: rng.pareto(1.5, n),
    "mostly zero": lambda rng, n: rng.lognormal(5, 1, n) * (rng.random(n) < 0.1),
    "a rare flag": lambda rng, n: np.arange(n) // (n - 3),
    "pupils and teachers": lambda rng, n: np.r_[rng.integers(11, 14, n), rng.integers(30, 60, 90)],
}


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_numbers_are_all_kept(kind):
    for seed in range(20):
        values = CLEAN[kind](np.random.default_rng(seed), 1000)
        np.testing.assert_equal(Attribute.from_values("x", values, numeric=True).numbers, values)


def test_band_names_quote_no_ones_value():
    incomes = np.random.default_rng(0).integers(10_000, 99_999, 101)
    names = Attribute.from_values("income", incomes, numeric=True).bands[1]
    assert len(set(names)) == 4
    assert not any(str(income) in " ".join(names) for income in incomes)
