"""The default predictor: a small network, trained on each run on the graph's own hidden edges.

    nearest.py     a ridge regression for each person, on the people most like them
    context.py     the graph's direction, weights and properties, ready to read
    ego.py         one person's surroundings, in a scratch table
    candidates.py  whom to score for a person
    features.py    what is known of each pair
    network.py     the model; descent.py trains it, and losses.py says what that minimises
    scoring.py     the loops over people, which scorer.py offers for one graph
    temporal/      with time: more candidates and features, and training on windows of history
    affinities.py  with signals or memberships: a second network, which correction.py trains

Each person's work is local, so time and memory are near linear in the edges. Training takes a
sample of fixed size. No protected attribute is read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import Self

import numpy as np

from unbubble.algorithms.holdout.splits import REHEARSAL_SHARE, TrainingSet, hide_edges
from unbubble.algorithms.holdout.windows import windows
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.learned.affinities import CorrectedScorer, Correction
from unbubble.algorithms.predictors.learned.context import Context, prepare
from unbubble.algorithms.predictors.learned.correction import rehearse_correction
from unbubble.algorithms.predictors.learned.descent import shuffled, train
from unbubble.algorithms.predictors.learned.losses import LogLoss
from unbubble.algorithms.predictors.learned.network import Network
from unbubble.algorithms.predictors.learned.scorer import LinkScorer
from unbubble.algorithms.predictors.learned.scoring import (
    described_pairs,
    training_lists,
)
from unbubble.algorithms.predictors.learned.temporal.training import train_on_windows
from unbubble.graph import Graph
from unbubble.graph.hashing import pair_draws, sample_people
from unbubble.runtime.blocks import each_block

# People are sampled until their hidden links number about this many.
_TRAINING_LINKS, _MOST_TRAINING_PEOPLE = 60_000, 20_000
_NEWCOMER_SHARE = 0.1
_SHUFFLE = 11


@dataclass(frozen=True)
class Learned(LinkPredictor):
    network: Network | None = field(default=None, kw_only=True, repr=False)
    correction: Correction | None = field(default=None, kw_only=True, repr=False)
    """What signals and memberships add, if the graph has any that are relevant."""
    alternatives = (
        "resource-allocation",
        "adamic-adar",
        "common-neighbors",
        "jaccard",
        "preferential-attachment",
    )

    def rehearse(self, training_sets: Sequence[TrainingSet]) -> tuple[Self, Iterator[Scorer]]:
        graphs = [training.graph for training in training_sets]
        if graphs[0].events is None:
            ready = [prepare(graph) for graph in graphs]
            parts = [
                part
                for turn, training in enumerate(training_sets)
                for part in _training_rows(training, ready[turn][0], turn, len(training_sets))
            ]
            network = self._trained(parts)
        else:
            # Only the windows that keep links back are likely to be scored.
            ready = [prepare(t.graph) for t in takewhile(lambda t: t.share < 1, training_sets)]
            network = train_on_windows(training_sets, ready, self.seed)
        scorers = (LinkScorer(g, *(ready.pop(0) if ready else prepare(g)), network) for g in graphs)
        fit = partial(_on_links, network)
        correction, corrected = rehearse_correction(training_sets, scorers, fit, self.seed)
        return replace(self, network=network, correction=correction), corrected

    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        if examples is not None:
            return self._fit_to_examples(graph, examples)
        if self.network is None:
            splits = windows(graph, self.seed) or hide_edges(graph, self.seed)
            return self.rehearse([split.training for split in splits])[0].fit(graph)
        scorer = _on_links(self.network, graph)
        return CorrectedScorer.of(scorer, self.correction) if self.correction else scorer

    def _fit_to_examples(self, graph: Graph, examples: Examples) -> Scorer:
        prepared = prepare(graph)
        ways = [examples[:2]] if graph.directed else [examples[:2], examples[1::-1]]
        parts: list[tuple[np.ndarray, ...]] = []
        for way, (sources, targets) in enumerate(ways):
            order = np.lexsort((targets, sources))
            pairs = (sources[order], targets[order])
            draws = pair_draws(graph, *pairs, self.seed, _SHUFFLE + way)
            parts.append((draws, described_pairs(*prepared, *pairs), examples.labels[order]))
        return LinkScorer(graph, *prepared, self._trained(parts), symmetric=not graph.directed)

    def _trained(self, parts: list[tuple[np.ndarray, ...]]) -> Network:
        _, features, labels = shuffled(parts)
        return train(features, LogLoss(labels), self.seed)


def _on_links(network: Network, graph: Graph) -> LinkScorer:
    return LinkScorer(graph, *prepare(graph), network)


def _training_rows(
    training: TrainingSet, context: Context, turn: int, turns: int
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield a place in the shuffle, the features and the label of sampled people's candidates."""
    graph = training.graph
    links_each = max(len(training.links.indices), 1) / graph.n
    count = min(_TRAINING_LINKS / links_each, _MOST_TRAINING_PEOPLE) / turns
    for newcomers in (False, True):
        wanted = _NEWCOMER_SHARE * min(count, graph.n) if newcomers else count
        people = sample_people(graph, round(wanted), training.seed + turn)
        # In this order, the rows that one person reads are still in the cache for the next.
        people = graph.locality_order[np.isin(graph.locality_order, people, kind="table")]
        work = partial(_labelled_rows, training, context, newcomers)
        for _, (draws, features, labels) in each_block(work, people):
            # The same pair in other sets, or from a newcomer, goes to another batch.
            yield (draws + turn / (2 * turns) + newcomers * 1e-12) % 1, features, labels


def _labelled_rows(
    training: TrainingSet, context: Context, newcomers: bool, people: np.ndarray
) -> tuple[np.ndarray, ...]:
    graph, parts = training.graph, []
    for lists in training_lists(context, None, newcomers, people):
        rows = np.flatnonzero(training.is_labelled(lists.sources, lists.targets))
        sources, targets = lists.sources[rows], lists.targets[rows]
        labels = training.links.contains(sources, targets).astype(np.float32)
        if newcomers:
            # Any of the links that they have could have been the hidden one.
            labels = REHEARSAL_SHARE * (labels + graph.outgoing.contains(sources, targets))
        # Mirror images go to other batches.
        draws = (
            pair_draws(graph, sources, targets, training.seed, _SHUFFLE) + (sources < targets) / 2
        )
        parts.append((draws, lists.features.take(rows, axis=0), labels))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
