"""Correct the chances that come from links by what signals and memberships say.

    odds of a link = odds from the links alone * exp(a second network's output)

Each type adds candidates and features of its own. The second network starts from 0 and is pulled
towards it, so it changes only what the data support, and a type that says nothing of the links is
left out altogether.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY, Candidates, Quota
from unbubble.algorithms.predictors.affinity.base import FEW_LINKS, Affinity, Closest
from unbubble.algorithms.predictors.affinity.types import Types
from unbubble.algorithms.predictors.base import Scorer
from unbubble.algorithms.predictors.learned.network import Network, apply
from unbubble.algorithms.predictors.learned.scorer import LinkScorer
from unbubble.algorithms.predictors.learned.scoring import keep_rows
from unbubble.graph import Edges, Graph
from unbubble.runtime.blocks import map_rows

_FROM_LINKS = 33
# How many candidates a type adds, for most people and for those with few links. More than two
# types share what two would add.
_ADDED, _ADDED_FOR_NEW, _FEWEST_ADDED = 16, 64, 6
_AT_ONCE = 2_048


class Correction(NamedTuple):
    types: Types
    network: Network


class Described(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    odds: np.ndarray
    """From the links alone."""
    features: np.ndarray


@dataclass(eq=False)
class Describer:
    """Adds each type's candidates and features to a scorer's."""

    scorer: LinkScorer
    affinities: Sequence[Affinity]

    def shortlists(self, quota: Quota, people: np.ndarray) -> tuple[Edges, list[Closest]]:
        """Return the candidates of sorted people, in order, and each type's closest people."""
        graph = self.scorer.graph
        own = self.scorer.block(quota._replace(best=max(quota.best, _FROM_LINKS)), people).targets
        closest = [affinity.closest(people) for affinity in self.affinities]
        few = graph.degrees[people] <= FEW_LINKS
        usual, most = (
            max(2 * count // max(len(closest), 2), _FEWEST_ADDED)
            for count in (_ADDED, max(_ADDED_FOR_NEW, quota.best))
        )
        tables = [own]
        for affinity, near in zip(self.affinities, closest, strict=True):
            added = np.full((len(people), most), NOBODY, np.int32)
            for rows, count in ((few, most), (~few, usual)):
                added[rows, :count] = affinity.propose(Closest(*(x[rows] for x in near)), count)
            tables.append(added)
        table = np.sort(np.hstack(tables), axis=1)
        fresh = np.diff(table, axis=1, prepend=NOBODY) != 0
        return Edges(np.repeat(people, fresh.sum(axis=1)), table[fresh]), closest

    def described(self, pairs: Edges, closest: Sequence[Closest]) -> Described:
        """Describe pairs that are in order of source."""
        (sources, targets), graph = pairs[:2], self.scorer.graph
        chances = self.scorer.chances(sources, targets)
        odds, degrees = chances / (1 - chances), graph.degrees
        rows = np.searchsorted(closest[0].people, sources)
        columns = [np.sqrt(odds), degrees[sources], degrees[sources] == 0, degrees[targets]]
        own = [a.describe(x, rows, targets) for a, x in zip(self.affinities, closest, strict=True)]
        features = np.hstack([np.stack(columns, axis=1, dtype=np.float32), *own])
        return Described(sources, targets, odds, features)


@dataclass(eq=False)
class CorrectedScorer(Scorer):
    graph: Graph
    describer: Describer
    network: Network

    @classmethod
    def of(cls, scorer: LinkScorer, correction: Correction) -> Self:
        affinities = correction.types.affinities(scorer.graph)
        return cls(scorer.graph, Describer(scorer, affinities), correction.network)

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), quota)
        step = _AT_ONCE // len(self.describer.affinities) + 1
        for start in range(0, len(people), step):
            rows = start + np.argsort(people[start : start + step])
            pairs, closest = self.describer.shortlists(quota, people[rows])
            starts = np.append(np.searchsorted(pairs.sources, people[rows]), pairs.size)
            keep_rows(
                quota, people, rows, starts, pairs.targets, self._chances(pairs, closest), kept
            )
        return kept

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            people = np.unique(sources[rows])
            closest = [affinity.closest(people) for affinity in self.describer.affinities]
            return (self._chances(Edges(sources[rows], targets[rows]), closest),)

        return map_rows(work, np.argsort(sources, kind="stable"), local=True)[0]

    def _chances(self, pairs: Edges, closest: Sequence[Closest]) -> np.ndarray:
        described, factors = self.describer.described(pairs, closest), np.empty(pairs.size)
        apply(self.network, described.features, factors)
        odds = described.odds * factors / (1 - factors)
        return odds / (1 + odds)
