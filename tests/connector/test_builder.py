"""What columns mean, whichever reader fetched them."""

import numpy as np
import pytest

from unbubble.connector.builder import Schema, Tables, build_graph
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges

N, NOW = 60, 1.7e9
PEOPLE = np.arange(N)
GENDER = ["fm"[i % 2] for i in PEOPLE]
RING = Edges(PEOPLE, (PEOPLE + 1) % N)
DAYS = NOW - 86_400.0 * PEOPLE


def build(people=(), links=RING, signals={}, memberships={}, **schema):  # noqa: B006
    columns = {"gender": GENDER, **dict(people)}
    tables = Tables(PEOPLE, columns, links, signals=signals, memberships=memberships)
    return build_graph(tables, Schema(**{"protected": ["gender"]} | schema))


def test_partitions_compare_exactly_and_missing_agrees_only_with_missing():
    tenants = ["acme", "ACME", "N/A", "", 1, "1", True, None, float("nan"), 1.0] * 6
    minor = [i >= 50 for i in PEOPLE]
    partition = build({"t": tenants, "m": minor}, within=["t", "m"]).rules.partition
    assert len(set(partition[:8])) == 8
    assert (partition[8], partition[9]) == (partition[7], partition[4])
    assert (partition[:10] == partition[40:50]).all()
    assert not set(partition[:50]) & set(partition[50:])


def test_flags_are_booleans_as_people_store_them():
    flags = [True, "Yes", 1, "TRUE ", np.True_, False, "no", 0.0, None, "N/A"] * 6
    graph = build({"ok": flags}, suggestable="ok")
    assert graph.rules.suggestable[:10].tolist() == [True] * 5 + [False] * 5
    assert graph.rules.recipients is None
    assert graph.notes[0].startswith("12 people have no 'ok'")
    with pytest.raises(UnbubbleError, match=r"'ok' must be true or false.* 6 of the people"):
        build({"ok": ["suspended", *flags[1:10]] * 6}, recipients="ok")


def test_times_are_cleaned_and_the_faults_told():
    times = np.where(PEOPLE < 5, DAYS * 1000, np.where(PEOPLE > 56, 0, DAYS))
    graph = build(links=RING._replace(times=times), signals={"CALL": RING._replace(times=times)})
    for rows in (graph.events, graph.signals["CALL"]):
        np.testing.assert_array_equal(rows.times, [np.nan] * 3 + sorted(DAYS[:57]))
    assert "Of 60 links, 5 were in another unit" in graph.notes[0]
    assert "Of 60 CALL signals" in graph.notes[1]


def test_one_time_for_all_is_no_time():
    graph = build(links=RING._replace(times=np.full(N, NOW)))
    assert graph.events is None and "none is used" in graph.notes[0]


def test_ambiguous_times_are_named_by_their_keys():
    times = np.where(PEOPLE % 10 == 3, DAYS / 1000, DAYS)
    with pytest.raises(UnbubbleError, match=r"links \(3, 4\), \(13, 14\).* and others: 6 times"):
        build(links=RING._replace(times=times))


def test_memberships_depend_on_neither_row_order_nor_numbering():
    rng = np.random.default_rng(0)
    rows = Edges(rng.integers(N, size=200), rng.integers(90, size=200), rng.integers(3, size=200))
    other = rows._replace(targets=rng.permutation(500)[rows.targets]).take(rng.permutation(200))
    first, second = (build(memberships={"IN": x}).memberships["IN"] for x in (rows, other))
    np.testing.assert_array_equal(first[:3], second[:3])
    assert sorted(np.bincount(first.targets)) == sorted(np.unique_counts(rows.targets).counts)


def test_a_list_valued_property_is_a_membership():
    spoken = [["en", "de"], ["EN", "secret"], None] * 20
    graph = build({"spoken": spoken}, properties=["spoken"], declined=["secret"])
    assert not graph.properties
    assert sorted(np.bincount(graph.memberships["spoken"].targets)) == [20, 40]
    with pytest.raises(UnbubbleError, match="holds lists"):
        build({"spoken": spoken}, protected=["spoken"])


@pytest.mark.parametrize(
    "given",
    [
        {"people": {"x": [None, *(["mr", "ms"] * 30)[1:]]}, "properties": ["x"]},
        {"people": {"x": [True, None] * 30}, "properties": ["x"]},
        {"people": {"x": PEOPLE % 2}, "properties": ["x"], "numeric": ["x"]},
        {"people": {"x": [[g] for g in GENDER]}, "properties": ["x"]},
        {"memberships": {"x": Edges(PEOPLE, PEOPLE % 2)}},
        {
            "people": {"x": 2030 - PEOPLE, "age": PEOPLE + 20},
            **{"protected": ["age"], "properties": ["x"], "numeric": ["age", "x"]},
        },
    ],
)
def test_the_attribute_under_another_name_is_refused(given):
    with pytest.raises(UnbubbleError, match="'x' sorts people just as the protected"):
        build(**given)


def test_what_is_only_finer_or_related_is_not_the_attribute():
    related = [g if i % 5 else "fm"[g == "f"] for i, g in enumerate(GENDER)]
    columns = {"town": PEOPLE % 6, "name": PEOPLE, "related": related}
    graph = build(columns, properties=list(columns), memberships={"IN": Edges(PEOPLE, PEOPLE % 4)})
    assert len(graph.properties) == 3
