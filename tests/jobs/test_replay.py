"""The replay protocol, against a count made from the rows alone."""

import numpy as np
import pytest

import unbubble
from unbubble import UnbubbleError
from unbubble.graph import Edges
from unbubble.jobs.evaluate import replay

PLAIN = unbubble.generate(500)
_RNG = np.random.default_rng(0)
_ROWS = PLAIN.edges.take(_RNG.integers(PLAIN.edges.size, size=9000))
# Person 0 arrives last, and many rows share a time.
_TIMES = np.where(_ROWS.sources == 0, 400, _RNG.integers(400, size=_ROWS.size)).astype(float)
GRAPH = PLAIN.with_edges(Edges(*_ROWS[:2], times=_TIMES))
QUICK = {"protocol": "replay", "predictor": "resource-allocation"}


def test_runs_see_the_past_alone_and_hits_are_what_formed_next(monkeypatch, tmp_path):
    made, recommend = [], replay.recommend

    def recorded(graph, settings, make):
        result = recommend(graph, settings, make)
        made.append((graph, settings, result.suggestions.pairs))
        return result

    monkeypatch.setattr(replay, "recommend", recorded)
    found = unbubble.evaluate(GRAPH, protected="gender", plot=tmp_path / "plot.svg", **QUICK)

    first = {}
    for u, v, time in sorted(zip(*_ROWS[:2], _TIMES, strict=True), key=lambda row: row[2]):
        first.setdefault(frozenset((u, v)), time)
    times = np.array([*first.values()])
    cuts = sorted(
        {
            min(set(times), key=lambda time: abs((times < time).mean() - share))
            for share in (0.9, 0.92, 0.94, 0.96, 0.98)
        }
    )
    by_rows = {
        (cut > _TIMES).sum(): (cut, end) for cut, end in zip(cuts, [*cuts[1:], np.inf], strict=True)
    }
    hits = {}
    for graph, settings, pairs in made:
        cut, end = by_rows[graph.events.size]
        assert graph.events.times.max() < cut
        there = {person for pair, time in first.items() if time < cut for person in pair}
        hits.setdefault((settings.predictor, settings.fairness), []).append(
            sum(
                cut <= first.get(pair, -1) < end and pair <= there
                for pair in map(frozenset, zip(*pairs[:2], strict=True))
            )
        )
    assert [len(each) for each in hits.values()] == [5] * 6
    assert [row.accuracy["hits"].mean for row in found.rows] == [*map(sum, hits.values())]
    assert [row.name for row in found.rows] == [
        *("adamic-adar", "popular", "recently-popular", "recent-adamic-adar"),
        *("resource-allocation", "resource-allocation + modred"),
    ]
    multiple = sum(hits["resource-allocation", "off"]) / sum(hits["adamic-adar", "off"])
    assert found.rows[4].accuracy["multiple"].mean == multiple
    _, accuracy, fairness = found.describe()
    assert (accuracy.rows[4][2], fairness.head[0]) == (f"{multiple:.2f}", "By gender")
    assert "recently-popular" in (tmp_path / "plot.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("graph", "given", "message"),
    [
        (PLAIN, {}, "needs the time of each link"),
        (GRAPH, {"repeats": 2}, "leave `repeats` out"),
        (PLAIN.with_edges(Edges(*_ROWS[:2], times=0 * _TIMES)), {}, "nothing to replay"),
    ],
)
def test_what_cannot_be_replayed(graph, given, message):
    with pytest.raises(UnbubbleError, match=message):
        unbubble.evaluate(graph, **QUICK, **given)
