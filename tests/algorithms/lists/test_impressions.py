"""The memory of what was seen, and the discount that is learned from it."""

import numpy as np
import pytest

from unbubble.algorithms.lists.discounts import RESTING
from unbubble.algorithms.lists.fatigue import SHAPE, Fatigue, cells_of, learn, strata_of, tally_of
from unbubble.algorithms.lists.impressions import REST_DAYS, TURN, Impressions
from unbubble.graph import Edges, Graph


def shown(memory, person, others, day):
    pairs = Edges(np.full(len(others), person, np.int32), np.array(others, np.int32))
    return memory.shown(pairs, np.zeros(pairs.size, np.uint8), day)[0]


def weights(memory):
    people, others, found, _ = memory.discounts(0.5)
    return dict(zip(zip(people.tolist(), others.tolist(), strict=True), found, strict=True))


def test_a_pair_sinks_rests_and_returns_by_its_persons_own_visits():
    memory = shown(shown(shown(Impressions(), 1, [5], 0), 0, [3, 2, 3], 0), 0, [2], 0)
    assert weights(memory) == {(0, 2): 0.25, (0, 3): 0.5, (1, 5): 0.5}
    for _ in range(TURN - 2):
        assert weights(memory)[0, 2] == 0.25
        memory = shown(memory, 0, [9], 1)
    assert (weights(memory)[0, 2], weights(memory)[0, 3]) == (0.25 * RESTING, 0.5 * RESTING)
    memory = shown(memory, 0, [9], REST_DAYS - 1)
    assert (0, 2) in weights(memory)
    memory = shown(memory, 0, [3], REST_DAYS)
    assert set(weights(memory)) == {(0, 3), (0, 9), (1, 5)}


def test_a_link_is_credited_once_to_its_last_impression():
    graph = Graph.build(range(4), Edges(np.array([2, 0]), np.array([0, 1])), directed=True)
    memory, taken = shown(shown(Impressions(), 0, [1, 2], 0), 0, [1, 2], 1).answered(graph)
    assert np.argwhere(tally_of(taken.cells)).tolist() == [[1, 0, 1]]
    memory, again = memory.shown(Edges(*np.int32([[0], [1]])), np.zeros(1, np.uint8), 2)
    assert not len(again.cells) + len(memory.answered(graph)[1].cells)
    assert weights(memory) == {(0, 2): 0.25}


def test_the_memory_keeps_each_persons_newest():
    memory = shown(shown(Impressions(), 0, [7], 0), 2, [7], 0)
    for day in range(3):
        memory = shown(memory, 1, range(100 * day, 100 * day + 100), day)
    kept = {(0, 7), (2, 7)} | {(1, other) for other in range(100, 300)}
    assert set(weights(memory.bounded(10))) == kept
    assert len(weights(memory.bounded(20))) == 302


def outcomes(pairs, discount):
    """Show pairs of very different chances until they are taken."""
    random, tally = np.random.default_rng(0), np.zeros(SHAPE, int)
    chances = random.choice([0.003, 0.03, 0.6], pairs, p=[0.6, 0.3, 0.1])
    for earlier in range(12):
        taken = random.random(len(chances)) < chances * discount**earlier
        strata = strata_of(chances, calibrated=True)
        tally += tally_of(cells_of(strata, np.array(earlier), taken=False))
        tally += tally_of(cells_of(strata[taken], np.array(earlier), taken=True))
        chances = chances[~taken]
    return tally


@pytest.mark.parametrize("discount", [0.3, 0.6, 0.95])
def test_the_discount_is_learned_although_the_likeliest_are_taken_first(discount):
    tally = outcomes(50_000, discount)
    assert learn(tally) == (discount, True)
    if discount > 0.9:
        assert learn(tally.sum(axis=1, keepdims=True)).discount <= 0.8


def test_too_few_outcomes_leave_the_default():
    first_sights = outcomes(50_000, 0.3) * (np.arange(SHAPE[2]) == 0)
    assert learn(np.zeros(SHAPE, int)) == learn(outcomes(200, 0.3)) == Fatigue()
    assert learn(first_sights) == Fatigue()
