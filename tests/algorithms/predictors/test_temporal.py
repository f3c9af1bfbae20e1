"""`learned` with time, and the two recency predictors."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import unbubble
from tests.support.graphs import allowed, random_graph
from unbubble.algorithms.holdout.model_selection import best_alternative
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.holdout.windows import windows_at
from unbubble.algorithms.lists.candidates import NOBODY, Quota
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.predictors import TIMED_PREDICTORS, make_predictor
from unbubble.algorithms.predictors.learned.context import prepare
from unbubble.algorithms.predictors.learned.scoring import described_pairs
from unbubble.algorithms.predictors.learned.temporal import history, people, timeline, walks
from unbubble.graph import Edges, Graph
from unbubble.graph.rules import Rules
from unbubble.runtime import blocks


def passing_through(n=600, rows=8000):
    """Return events among people who are each active for a while, mostly within their circle."""
    rng = np.random.default_rng(0)
    joins, stays, circles = (
        rng.uniform(-0.2, 1, n),
        rng.exponential(0.2, n),
        rng.integers(8, size=n),
    )
    eagerness, times, ends = rng.lognormal(size=n), np.sort(rng.random(rows)), []
    for time in times:
        rates = eagerness * (joins <= time) * (time <= joins + stays)
        u = rng.choice(n, p=rates / rates.sum())
        rates *= np.where(circles == circles[u], 10, 1) * (np.arange(n) != u)
        ends.append((u, rng.choice(n, p=rates / rates.sum())))
    return Graph.build(np.arange(n), Edges(*np.transpose(ends), None, times))


@pytest.fixture(scope="module")
def future():
    (split,) = windows_at(passing_through(), np.array([0.95]), seed=0)
    return split


@pytest.fixture(scope="module")
def scorer(future):
    return make_predictor("learned").fit(future.graph)


def hits(future, scorer):
    found = scorer.candidates(Quota.top(10)).targets
    return future.hidden.rows(future.graph.n, directed=False).contains_rows(found).sum()


def summed(graph, values):
    """Return the sum of the events' values for each pair, from the one who started them."""
    matrix = np.zeros((graph.n, graph.n))
    np.add.at(matrix, graph.events[:2], values)
    return matrix


def test_it_beats_the_baselines_and_itself_without_time(future, scorer):
    untimed = future.graph.with_edges(Edges(*future.graph.edges[:2]))
    others = [make_predictor(name).fit(future.graph) for name in TIMED_PREDICTORS]
    others.append(make_predictor("learned").fit(untimed))
    assert hits(future, scorer) > max(hits(future, other) for other in others)


def test_scores_compare_between_people(future, scorer):
    expected = scorer.candidates(Quota.top(10)).scores.sum(axis=1)
    linked = np.isin(np.arange(future.graph.n), future.hidden[:2])
    assert expected[linked].mean() > 5 * expected[~linked & (future.graph.degrees > 0)].mean()
    assert 0.5 < expected.sum() / hits(future, scorer) < 2


@pytest.mark.parametrize("timed", [False, True])
def test_rules_apply_before_the_shortlist_is_cut(timed):
    graph, everyone = random_graph(4, n=400, timed=timed), np.arange(400, dtype=np.int32)
    graph = replace(graph, rules=Rules(everyone % 12, everyone % 5 > 0, everyone % 7 > 0))
    found = make_predictor("learned").fit(graph).candidates(Quota.top(5)).targets
    np.testing.assert_array_equal((found != NOBODY).sum(axis=1), 5 * graph.rules.recipients)
    sources, places = np.nonzero(found != NOBODY)
    assert graph.allowed.eligible(sources, found[sources, places]).all()


@pytest.mark.parametrize("directed", [False, True])
def test_activity_equals_a_recount(directed):
    graph = random_graph(0, directed=directed, timed=True)
    times, pairs = graph.events.times, np.sort(graph.events[:2], axis=0)
    counted = timeline._of_established(graph.n, *graph.events[:2], times)
    first = np.isin(np.arange(len(times)), np.unique(pairs, axis=1, return_index=True)[1])
    weights = counted * np.exp(-(times[counted] > times[:, None]).mean(axis=1) / 0.25)
    found = people.person_features(timeline.timeline_of(graph), graph.degrees)
    for kind, values in (("events", weights), ("links", weights * first)):
        for way, axis in (("started", 1), ("received", 0)):
            expected = summed(graph, values).sum(axis)
            np.testing.assert_allclose(found[f"{kind} {way}, 0.25"], expected, rtol=1e-4)


def test_a_cohort_that_keeps_to_itself_changes_nobody_elses_activity():
    graph = passing_through(rows=3000)
    ends = graph.n + np.random.default_rng(0).integers(30, size=(2, 150))
    rows = graph.events.joined(Edges(*ends))
    rows = rows._replace(times=np.append(graph.events.times, 5 + np.arange(150)))
    before, after = (
        history.history_of(g)[0].activity for g in (graph, Graph.build(np.arange(630), rows))
    )
    assert np.corrcoef(before, after[: graph.n])[0, 1] > 0.99
    assert after[graph.n :].max() < 1e-3 < after.max()


def test_walks_equal_matrix_products():
    graph = random_graph(1, timed=True)
    context, past = prepare(graph)

    def dense(rows, values):
        matrix = np.zeros((graph.n, graph.n))
        matrix[np.repeat(np.arange(graph.n), np.diff(rows.indptr)), rows.indices] = values
        return matrix

    steps = [dense(past.recent, column) for column in past.strengths.T]
    steps += [dense(context.nearest.people, context.nearest.weights.clip(0)), np.eye(graph.n)]
    others = 1 - np.eye(graph.n)
    pairs = [end.astype(np.int32) for end in np.nonzero(others * graph.degrees[:, None])]
    found = described_pairs(context, past, *pairs)[:, -walks.time_feature_count(past) :]
    for column, (last, walk) in enumerate(walks._FEATURES):
        first, second = walks._STEPS[walk]
        expected = (steps[first] @ steps[second] * others) @ steps[last].T
        np.testing.assert_allclose(found[:, column], expected[*pairs], rtol=1e-4, atol=1e-6)


def test_a_hub_keeps_only_its_newest_links():
    leaves = np.arange(1, 2000)
    graph = Graph.build(np.arange(2000), Edges(0 * leaves, leaves, None, -1.0 * leaves))
    indptr, partners = history.history_of(graph)[0].recent
    assert 20 < indptr[1] < 100
    np.testing.assert_array_equal(partners[: indptr[1]], leaves[: indptr[1]])


@pytest.mark.parametrize("name", TIMED_PREDICTORS)
@pytest.mark.parametrize("directed", [False, True])
def test_the_recency_predictors_equal_their_formulas(name, directed):
    graph = random_graph(2, directed=directed, timed=True)
    times = np.nan_to_num(graph.events.times, nan=-1)
    ages = (times > times[:, None]).mean(axis=1)
    fast, slow = (summed(graph, np.exp(-ages / scale)) for scale in (0.05, 0.3))
    activity, strengths = (fast + fast.T).sum(axis=0), np.log1p(slow + slow.T)
    paths = strengths / np.log(np.maximum(graph.degrees, 2)) @ strengths
    popular = name == "recently-popular"
    expected = np.tile(activity, (graph.n, 1)) if popular else paths * np.sqrt(activity + 0.05)
    found = make_predictor(name).fit(graph).candidates(Quota.top(3))
    for u in range(graph.n):
        np.testing.assert_allclose(found.scores[u], np.sort(expected[u, allowed(graph, u)])[:-4:-1])


@pytest.mark.parametrize("name", TIMED_PREDICTORS)
def test_the_recency_predictors_ask_for_time(name):
    with pytest.raises(unbubble.UnbubbleError, match="Set `time`"):
        make_predictor(name).fit(random_graph(0))


@pytest.mark.parametrize(("lost", "chosen"), [(2, [None]), (100, TIMED_PREDICTORS)])
def test_with_time_an_alternative_must_win_beyond_noise(future, lost, chosen):
    graph, links = future.graph, future.hidden.rows(future.graph.n, directed=False)
    targets, scores = make_predictor("recent-adamic-adar").fit(graph).candidates(Quota.top(10))
    hit = np.argwhere(links.contains_rows(targets))[:lost]
    targets[*hit.T] = hit[:, 0]
    assert best_alternative(["jaccard"], [Trial(Pool(graph, targets, scores), links)], 10) in chosen


@pytest.mark.slow
def test_with_every_other_feature_neither_row_order_nor_blocks_show(monkeypatch):
    events, rng = passing_through(rows=4000).events, np.random.default_rng(0)
    edges = pl.DataFrame(
        {
            "source": events.sources,
            "target": events.targets,
            "time": (events.times * 500).round(),
            "weight": rng.integers(1, 4, events.size),
        }
    )
    columns = {name: rng.choice(["a", "b", ""], 600) for name in ("side", "team", "town")}
    nodes = pl.DataFrame({"id": np.arange(600), "tenant": np.arange(600) % 5 == 0, **columns})

    def table(seed):
        shuffled = (x.sample(fraction=1, shuffle=True, seed=seed) for x in (nodes, edges))
        result = unbubble.suggest(
            unbubble.Files(*shuffled),
            protected=["side", "team"],
            properties="town",
            within="tenant",
            weight="weight",
            directed=True,
            infer="one-hop",
        )
        assert (result.summary.predictor, result.summary.on_history) == ("learned", True)
        return result.suggestions.table()

    first = table(0)
    monkeypatch.setattr(blocks, "_SMALLEST_BLOCK", 7)
    monkeypatch.setattr(blocks, "threads", lambda: 3)
    np.testing.assert_equal(table(1), first)
    assert ((first["source"] % 5 == 0) == (first["target"] % 5 == 0)).all()
