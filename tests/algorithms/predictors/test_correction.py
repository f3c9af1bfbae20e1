"""What `learned` makes of signals and memberships, on a generated community."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.support.clubs import community, links_alone, pair_set, with_newcomers
from unbubble.algorithms.holdout.newcomers import as_newcomers
from unbubble.algorithms.holdout.splits import hide_edges, hide_future
from unbubble.algorithms.lists.candidates import NOBODY, Quota
from unbubble.algorithms.model import Model
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.graph.rules import Rules
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

SHAPES = {"plain": {}, "directed": {"directed": True}, "timed": {"timed": True}}


def run(graph):
    return recommend(graph, Settings(fairness="off", directed=graph.directed))


def hits(result, wanted):
    return len(pair_set(result.suggestions.pairs) & wanted)


@cache
def ruled():
    graph, rng = with_newcomers(community())[0], np.random.default_rng(0)
    partition = (rng.random(graph.n) < 0.2).astype(np.int32)
    graph = replace(graph, rules=Rules(partition, *(rng.random((2, graph.n)) < 0.9)))
    graph = graph.protecting([Attribute.from_values("gender", rng.choice(2, graph.n).tolist())])
    return graph, recommend(graph, Settings(protected=["gender"]))


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_signals_and_memberships_each_find_more_links(shape):
    split = hide_future(community(**SHAPES[shape]), seed=7)
    hidden = split.hidden if split.graph.directed else split.hidden.joined(split.hidden.reversed())
    graph, first_links = with_newcomers(split.graph)
    later_links = {(u, v) for u, v in pair_set(hidden) if u % 10 and v % 10}
    without = run(links_alone(graph))
    for dropped in ("signals", "memberships"):
        result = run(replace(graph, **{dropped: {}}))
        assert result.model.predictor_name == "learned"
        assert hits(result, first_links) > 4 * hits(without, first_links)
        assert hits(result, later_links) > 1.1 * hits(without, later_links)


def test_noise_changes_no_list():
    graph, rng = links_alone(community()), np.random.default_rng(1)
    rows = Edges(*rng.integers(graph.n, size=(2, 5 * graph.n), dtype=np.int32))
    noisy = replace(graph, signals={"noise": rows}, memberships={"noise": rows})
    assert pair_set(run(noisy).suggestions.pairs) == pair_set(run(graph).suggestions.pairs)


@pytest.mark.parametrize("shape", SHAPES)
def test_those_who_rehearse_as_newcomers_have_no_links_left(shape):
    graph = community(**SHAPES[shape])
    training, people = as_newcomers(hide_edges(graph, 0)[0].training, turn=1)
    assert not training.graph.degrees[people].any()
    assert training.graph.events is None or not np.isin(training.graph.events[:2], people).any()
    sources = np.repeat(np.arange(graph.n, dtype=np.int32), np.diff(training.links.indptr))
    assert len(sources) > 20 and np.isin(sources, people).all()
    assert graph.outgoing.contains(sources, training.links.indices).all()
    assert training.is_labelled(sources, training.links.indices).all()


def test_every_suggestion_keeps_to_the_rules():
    graph, result = ruled()
    sources, targets = result.suggestions.pairs[:2]
    assert result.model.predictor.correction is not None
    assert graph.allowed.eligible(sources, targets).all()
    assert not (graph.blocked.contains(sources, targets) | (sources == targets)).any()


def test_a_stored_model_scores_anyone_alone_as_it_does_among_everyone():
    graph, result = ruled()
    whole = result.model.predictor.fit(graph).candidates(Quota.top(10))
    stored = Model.from_json(result.model.to_json()).predictor
    scorer, people = pickle.loads(pickle.dumps(stored.fit(graph))), np.int32([30, 7, 500, 10])
    some = scorer.block(Quota.top(10), people)
    np.testing.assert_array_equal(some.targets, whole.targets[people])
    np.testing.assert_array_equal(some.scores, whole.scores[people])
    filled = some.targets != NOBODY
    scores = scorer.pairs(people[np.nonzero(filled)[0]], some.targets[filled])
    np.testing.assert_allclose(scores, some.scores[filled], rtol=1e-6)


def test_a_model_still_scores_once_its_types_have_no_rows():
    graph, result = ruled()
    found = result.model.predictor.fit(links_alone(graph)).candidates(Quota.top(10))
    assert (found.targets != NOBODY).any() and np.isfinite(found.scores).all()
