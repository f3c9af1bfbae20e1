"""What modred re-ranking does to the tuning links, for given lambdas and a cap.

A reading knows nothing of budgets or targets, and none is taken twice. Searches for several
budgets go much the same way, so a price list costs little more than one search.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.fairness.bridging import costs, fit_shares
from unbubble.algorithms.fairness.matching import match
from unbubble.algorithms.fairness.value import JUDGED_AT
from unbubble.algorithms.holdout.trials import FEWEST_ACCEPTED, Trial, by_band, play
from unbubble.algorithms.measures.segregation import EVIDENCE_ERRORS, segregation_of
from unbubble.graph import Edges, Graph

# A group's loss leans on the model's expectation as much as on this many hits.
_PRIOR_HITS = 100
# A target counts as reached once the rehearsal passes it by this many standard errors.
_ERRORS = 1.0
# With times, a loss of hits counts as this many standard errors more than was measured.
_TIME_ERRORS = 1.5
_PROBES = (0.8, 1.3, 2.5, 6.0)


class Parameters(NamedTuple):
    cap: int
    strengths: np.ndarray
    ceilings: list[np.ndarray]
    """For each attribute, the highest lambda that each band's members get, with unknown last."""

    def lambdas(self, graph: Graph, people: np.ndarray) -> np.ndarray:
        """Return a row for each of these people."""
        ceiling = np.full(len(people), np.inf)
        for attribute, ceilings in zip(graph.protected, self.ceilings, strict=False):
            np.minimum(ceiling, ceilings[attribute.bands[0][people]], out=ceiling)
        return np.minimum(self.strengths, ceiling[:, None])


class Reading(NamedTuple):
    hits: float
    links: Edges
    loss: float
    loss_error: float
    group_losses: list[np.ndarray]
    """For each attribute, each band's loss of hits."""
    measured: np.ndarray
    """For each attribute, Q of the accepted links."""
    segregation: np.ndarray
    """The same, plus a margin for error."""
    strengths: np.ndarray = np.empty(0)


class Readings:
    def __init__(self, trials: Sequence[Trial], k: int) -> None:
        self.trials, self.k, self._taken = trials, k, dict[tuple[int, bytes], Reading]()
        self.plain = plain = play(trials, lambda pool: pool.top(k))
        self.attributes, self._people = plain.graph.protected, trials[0].pool.people
        self._steered = np.array([a.placed[self._people] for a in self.attributes]).T
        self.today = np.array([totals.value for totals in trials[0].pool.segregations])
        self.accepted = [plain.segregation(attribute) for attribute in self.attributes]
        self.had = [by_band(a, None, plain.taken.sources) for a in self.attributes]
        self.evident = np.array([self._is_evident(a) for a in range(len(self.attributes))], bool)
        self.shares = self._proven(fit_shares(trials[0].pool, k))

    def at(self, parameters: Parameters) -> Reading:
        lambdas = parameters.lambdas(self.plain.graph, self._people)
        lambdas[~self._steered] = 0
        # Once every group is at its ceiling, higher strengths change nothing.
        if (key := (parameters.cap, blake2b(lambdas.data).digest())) not in self._taken:
            self._taken[key] = self._read(parameters.cap, lambdas, self.shares)
        return self._taken[key]._replace(strengths=parameters.strengths)

    def _proven(self, shares: tuple[float, ...]) -> tuple[float, ...]:
        """Keep the circles' shares that lower Q by a standard error more, for a tenth of hits."""

        def reached(index: int, shares: tuple[float, ...]) -> float:
            losses, values, lambdas = (
                [0.0],
                [self.accepted[index].value],
                np.zeros(self._steered.shape),
            )
            for lambdas[:, index] in _PROBES:
                if losses[-1] < JUDGED_AT:
                    reading = self._read(0, lambdas, shares)
                    losses.append(1 - reading.hits / self.plain.total)
                    values.append(reading.measured[index])
            return float(np.interp(JUDGED_AT, np.maximum.accumulate(losses), values))

        def gains(index: int) -> bool:
            error = self.accepted[index].error(self.plain.links, clustered=False)
            return reached(index, shares) + error < reached(index, ())

        return tuple(x if x and self.evident[a] and gains(a) else 0.0 for a, x in enumerate(shares))

    def _read(self, cap: int, lambdas: np.ndarray, shares: tuple[float, ...]) -> Reading:
        plain, people = self.plain, self._people
        fair = play(
            self.trials,
            lambda pool: match(pool, self.k, cap, lambdas, costs(pool, shares)),
            cap,
        )
        group_losses = []
        for attribute, had in zip(self.attributes, self.had, strict=True):
            hoped, hopes = (by_band(attribute, x.expected, people) for x in (plain, fair))
            prior = np.divide(hopes, hoped, out=np.ones_like(hoped), where=hoped > 0)
            has = by_band(attribute, None, fair.taken.sources)
            group_losses.append(1 - (has + _PRIOR_HITS * prior) / (had + _PRIOR_HITS))
        accepted = [fair.segregation(attribute) for attribute in self.attributes]
        values = np.array([q.value for q in accepted])
        margins = _ERRORS * np.array([q.error(fair.links, clustered=False) for q in accepted])
        loss, error = fair.loss(plain)
        if plain.graph.events is not None:
            # Tomorrow differs from the windows that were tuned on, and a few hits can mislead.
            loss = max(loss, 1 - fair.expected.sum() / plain.expected.sum()) + _TIME_ERRORS * error
        return Reading(fair.total, fair.links, loss, error, group_losses, values, values + margins)

    def _is_evident(self, index: int) -> bool:
        """Tell whether links follow the declared values, and enough are accepted to tune on."""
        if self.accepted[index].links < FEWEST_ACCEPTED:
            return False
        # Inferred values are made from the links, so they would always seem to be followed.
        declared, plain = self.attributes[index].declared_only(), self.plain
        today, accepted = segregation_of(plain.graph, declared).z, plain.segregation(declared).z
        return max(abs(today), accepted, (today + accepted) / 2**0.5) >= EVIDENCE_ERRORS
