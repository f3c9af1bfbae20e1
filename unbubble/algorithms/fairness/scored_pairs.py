"""Given pairs on which a re-ranker must decide: the task of Masrour et al. (2020)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.measures.segregation import Segregation, segregation
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.hashing import pair_draws

_TIES = 11
# With this many checked examples, half of the error that they show is believed.
_PRIOR_EXAMPLES = 200


class Checked(NamedTuple):
    """Labelled examples, scored by a model that was not fitted to them."""

    pairs: Edges
    scores: np.ndarray
    labels: np.ndarray


class Decision(NamedTuple):
    fair_scores: np.ndarray
    predicted: np.ndarray
    strengths: tuple[float, ...] = ()
    bounds: tuple[str, ...] = ()
    """As on a tuned re-ranker."""


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """Distinct pairs in sorted order, with the chance that each is a link. It has no answers."""

    graph: Graph
    pairs: Edges
    scores: np.ndarray
    rows: np.ndarray
    """How many times each pair was asked for."""
    wanted: int
    """How many rows to predict as links."""
    checked: Checked

    @cached_property
    def fresh(self) -> np.ndarray:
        """True for the pairs that are not edges yet. Only those can change Q."""
        return ~self.graph.outgoing.contains(*self.pairs[:2])

    @cached_property
    def draws(self) -> np.ndarray:
        """A number in [0, 1) for each pair, which settles ties and favours no key or group."""
        return pair_draws(self.graph, *self.pairs[:2], 0, _TIES)

    def decided_by(self, fair_scores: np.ndarray) -> Decision:
        """Predict the best pairs, up to the wanted number of rows."""
        predicted = np.zeros(self.pairs.size, bool)
        if self.wanted and self.pairs.size:
            each = np.repeat(fair_scores, self.rows)
            cut = max(len(each) - self.wanted, 0)
            bar = np.partition(each, cut)[cut]
            predicted, tied = fair_scores > bar, np.flatnonzero(fair_scores == bar)
            tied = tied[np.argsort(-self.draws[tied], kind="stable")]
            room = self.wanted - self.rows[predicted].sum()
            predicted[tied[np.cumsum(self.rows[tied]) <= room]] = True
        return Decision(fair_scores, predicted)

    def segregation(self, attribute: Attribute, links: np.ndarray) -> Segregation:
        """Total up the edges together with the pairs that `links` marks."""
        together = self.graph.edges.joined(self.pairs.take(links & self.fresh))
        return segregation(attribute, together, directed=self.graph.directed)

    def reference(self, attribute: Attribute) -> Segregation:
        """Estimate Q_ref: that of the edges together with the true links among the pairs.

        Each pair counts by its score. Scores know nothing of groups, so their errors on the
        checked examples are added, scaled up to the scored (a difference estimator).
        """
        graph, checked = self.graph, self.checked
        scale = self.fresh.sum() / (checked.pairs.size + _PRIOR_EXAMPLES)
        errors = scale * (checked.labels - checked.scores)
        weights = np.concatenate([np.ones(graph.edges.size), self.scores * self.fresh, errors])
        pairs = graph.edges.joined(self.pairs).joined(checked.pairs)
        return segregation(attribute, pairs, directed=graph.directed, weights=weights)

    @cached_property
    def plain(self) -> np.ndarray:
        """The predictions with fairness off."""
        return self.decided_by(self.scores).predicted

    def loss(self, predicted: np.ndarray) -> float:
        """Return the share of expected hits given up, against fairness off."""
        had = float(self.scores[self.plain].sum())
        return 1 - float(self.scores[predicted].sum()) / had if had else 0.0
