"""Learn from history: who linked to whom in each window, described from that window's own past."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from unbubble.algorithms.holdout.splits import TrainingSet
from unbubble.algorithms.predictors.learned.context import Context, prepare
from unbubble.algorithms.predictors.learned.descent import shuffled, train
from unbubble.algorithms.predictors.learned.losses import ListLoss
from unbubble.algorithms.predictors.learned.network import Network
from unbubble.algorithms.predictors.learned.scoring import described_pairs, training_lists
from unbubble.algorithms.predictors.learned.temporal.history import History, effort
from unbubble.graph.hashing import pair_draws
from unbubble.runtime.blocks import each_block

# How many people who made a link are learned from, over all windows.
_LINKERS = 30_000
# For each of them, how many of those who made none, and how many again as if they were new.
_IDLE, _NEWCOMERS = 0.5, 0.04
# How many non-links are kept of a list with one link, and of a list with none.
_NON_LINKS, _IDLE_NON_LINKS = 25, 4
_PEOPLE, _PAIRS, _SHUFFLE = 40, 41, 42

Prepared = tuple[Context, History | None]


def train_on_windows(windows: Sequence[TrainingSet], ready: list[Prepared], seed: int) -> Network:
    """Train on the windows. The first few are `ready`; the others are prepared one at a time."""
    parts: list[tuple[np.ndarray, ...]] = []
    for turn, window in enumerate(windows):
        prepared = ready[turn] if turn < len(ready) else prepare(window.graph)
        parts += _lists(window, prepared, window.seed + turn, _LINKERS / len(windows))
    draws, features, labels, weights = shuffled(parts)
    loss = ListLoss(labels, weights, np.flatnonzero(np.append(np.diff(draws, prepend=-1), 1)))
    return train(features, loss, seed, members=int(effort(windows[0].graph)))


def _lists(
    window: TrainingSet, prepared: Prepared, seed: int, wanted: float
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield, for sampled pairs, their list's place in the shuffle, features, label and weight."""
    graph, linked = window.graph, np.diff(window.links.indptr) > 0
    present = graph.locality_order[graph.degrees[graph.locality_order] > 0]
    linkers = max(int(linked.sum()), 1)
    idle_share = min(_IDLE * linkers / max(len(present) - linkers, 1), 1)
    weights = np.where(linked, 1, 1 / idle_share)
    draws = pair_draws(graph, present, present, seed, _PEOPLE) * weights[present]
    for newcomers in (False, True):
        people = present[draws < min(wanted / linkers, 1) * (_NEWCOMERS if newcomers else 1)]
        work = partial(_sampled_pairs, window, *prepared, newcomers, seed)
        for _, (sources, features, labels, chances) in each_block(work, people):
            places = pair_draws(graph, sources, sources, seed, _SHUFFLE + newcomers)
            yield places, features, labels, (weights[sources] / chances).astype(np.float32)


def _sampled_pairs(
    window: TrainingSet,
    context: Context,
    history: History | None,
    newcomers: bool,
    seed: int,
    people: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Return all links among these people's candidates and some others, with each one's chance."""
    found = training_lists(context, history, newcomers, people, described=False)
    sources, targets = np.hstack([np.stack([x.sources, x.targets]) for x in found])
    usable = window.is_labelled(sources, targets)
    if newcomers:
        usable &= ~window.graph.blocked.contains(sources, targets)
    sources, targets = sources[usable], targets[usable]
    labels = window.links.contains(sources, targets)
    lists = np.cumsum(np.diff(sources, prepend=-1) != 0)
    wanted = np.maximum(_NON_LINKS * np.sqrt(np.bincount(lists, labels)), _IDLE_NON_LINKS)
    chances = np.where(labels, 1, np.minimum(wanted[lists] / np.bincount(lists)[lists], 1))
    kept = pair_draws(window.graph, sources, targets, seed, _PAIRS) < chances
    features = described_pairs(context, history, sources[kept], targets[kept], newcomers)
    return sources[kept], features, labels[kept].astype(np.float32), chances[kept]
