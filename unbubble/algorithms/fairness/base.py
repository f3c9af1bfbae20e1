"""What every re-ranker offers. The base class itself is fairness "off"."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Self

import numpy as np

from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute


@dataclass(frozen=True)
class Goal:
    k: int = 10
    targets: tuple[float, ...] = (1.0,)
    """The accepted modred to reach, for each protected attribute."""
    max_loss: float = 0.1
    """The share of hits that may be given up."""
    max_exposure: int | None = None
    """The most lists that one person may be in: None to choose it, 0 for no cap."""
    seed: int = 0


@dataclass(frozen=True)
class Reranker:
    goal: Goal
    _: KW_ONLY
    cap: int = 0
    """The cap on exposure that is in force, or 0."""
    strengths: tuple[float, ...] = ()
    """The lambda of each protected attribute, if the method has them."""
    bounds: tuple[str, ...] = ()
    """What stopped the tuning of each protected attribute, if the method tunes."""

    def quota(self, graph: Graph) -> Quota:
        """Return which candidates the predictor should keep."""
        return Quota.top(self.goal.k)

    def tuned(self, trials: Sequence[Trial]) -> Self:
        """Return the method with its own parameters settled, on rehearsals."""
        return self

    def rank(self, pool: Pool) -> Lists:
        return pool.top(self.goal.k)

    def fair_scores(self, pool: Pool, pairs: Edges, scores: np.ndarray) -> np.ndarray:
        """Return the fair score of pairs from outside the pool, which pad short lists."""
        return scores

    def decide(self, scored: ScoredPairs) -> Decision:
        """Tune on given pairs, and say which are links: always the best by fair score."""
        return scored.decided_by(scored.scores)

    def choices(self, trials: Sequence[Trial]) -> list[Self]:
        """Return it tuned as it is and with other settings, from the weakest to the strongest."""
        return [self.tuned(trials)]

    @property
    def options(self) -> dict[str, Any]:
        """What the method was given, its goal included, as against what tuning settled."""
        return {f.name: getattr(self, f.name) for f in fields(self) if not f.kw_only}


def wide_quota(graph: Graph, k: int, attributes: Sequence[Attribute]) -> Quota:
    """Return a quota that leaves a re-ranker room to choose by these attributes."""
    outside, everyone = max(3 * k // 2, 10), np.arange(graph.n)
    own = [attribute.likeliest for attribute in attributes]
    seen = [attribute.likeliest[graph.seen_as(attribute, everyone)] for attribute in attributes]
    # The room of the other protected attributes goes to the best, for the cap to choose among.
    best = max(2 * k, k + 10) + outside * (len(graph.protected) - len(attributes))
    return Quota(best, outside, *np.array([own, seen], np.int32).reshape(2, len(own), graph.n))
