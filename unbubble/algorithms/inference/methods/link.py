"""Logistic regression on who one's friends are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.solvers import conjugate_gradients
from unbubble.algorithms.inference.methods.walks import hop, inverse, within
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph

# A fit ends with the first step that promises less than this share of the loss.
_TOLERANCE = 1e-3
_ROUGHEST, _INNER_STEPS, _HALVINGS = 0.3, 100, 20


@dataclass
class Link(AttributeModel):
    """LINK (Lu and Getoor, 2003): multinomial logistic regression on sparse adjacency rows.

    It minimises the summed log loss plus penalty * |weights|^2 / 2. With two classes only the
    second has weights, as in scikit-learn. A label reaches those who share a friend with its owner.

    The solver is Newton's method with preconditioned conjugate gradients. On a large graph with a
    hub, scikit-learn's is slower and stops further from the optimum.
    Cost: on the order of a hundred passes over the edges for each class.
    """

    penalty: float = 1.0
    max_steps: int = 1000
    # The solver keeps some twenty copies of the weights.
    most_cells = 10_000_000

    def __post_init__(self) -> None:
        if not 0 < self.penalty < np.inf:
            raise UnbubbleError(f"penalty is {self.penalty}. Give a number above 0.")
        if self.max_steps < 1:
            raise UnbubbleError(f"max_steps is {self.max_steps}. Give 1 or more.")

    def prepare(self, graph: Graph) -> Solver:
        def solve(labels: Labels) -> Estimate:
            scores, converged, seen = np.tile(labels.base, (graph.n, 1)), True, labels.base > 0
            if seen.sum() > 1:
                problem = _Regression(graph, labels.known, labels.values[:, seen], self.penalty)
                scores[:, seen], converged = problem.solved(self.max_steps)
            scores[~within(graph, labels.known, 2)] = np.nan
            return Estimate(scores, converged)

        return solve


class _Regression:
    """Weights have a row for each person as a friend, and then a row of biases."""

    def __init__(self, graph: Graph, known: np.ndarray, truth: np.ndarray, penalty: float) -> None:
        self.graph, self.mask, self.people = graph, known.astype(float), np.flatnonzero(known)
        self.binary = truth.shape[1] == 2
        self.truth = truth[:, 1:] if self.binary else truth
        self.penalties = np.append(np.full(graph.n, penalty), 0)[:, None]

    def solved(self, max_steps: int) -> tuple[np.ndarray, bool]:
        """Return everyone's chances, and whether the fit converged."""
        weights, promise = np.zeros((self.graph.n + 1, self.truth.shape[1])), 1.0
        loss, chances = self._judged(weights)
        for _ in range(max_steps):
            slope = self._pulled_back(chances - self.truth) + self.penalties * weights
            # Steps are rough at first, and more exact as the optimum nears.
            move = self._newton_step(slope, chances, min(_ROUGHEST, promise**0.5))
            before, promise = loss, -(slope * move).sum() / loss
            for _ in range(_HALVINGS):
                loss, chances = self._judged(weights + move)
                if loss <= before:
                    break
                move /= 2
            weights += move
            if promise <= _TOLERANCE:
                break
        logits = hop(self.graph, weights[:-1]) + weights[-1]
        return softmax(self._every_class(logits), axis=0).T, bool(promise <= _TOLERANCE)

    def _newton_step(self, slope: np.ndarray, chances: np.ndarray, tolerance: float) -> np.ndarray:
        def curved(flat: np.ndarray) -> np.ndarray:
            move = flat.reshape(slope.shape)
            pushes = chances * self._logits(move)
            pushes -= chances * pushes.sum(axis=1, keepdims=True)
            return (self._pulled_back(pushes) + self.penalties * move).reshape(flat.shape)

        diagonal = self._pulled_back(chances * (1 - chances)) + self.penalties
        move, _ = conjugate_gradients(
            curved, -slope.reshape(-1, 1), inverse(diagonal).ravel(), tolerance, _INNER_STEPS
        )
        return move.reshape(slope.shape)

    def _judged(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss, and the declared people's chances in the shape of `truth`."""
        logs = log_softmax(self._every_class(self._logits(weights)), axis=0).T
        own = logs[:, self.binary :]
        fit = (self.truth * own).sum() + self.binary * ((1 - self.truth) * logs[:, :1]).sum()
        return (self.penalties * weights**2).sum() / 2 - fit, np.exp(own)

    def _every_class(self, logits: np.ndarray) -> np.ndarray:
        """Return a row for each class."""
        return np.pad(logits.T, ((int(self.binary), 0), (0, 0)))

    def _logits(self, weights: np.ndarray) -> np.ndarray:
        return hop(self.graph, weights[:-1], self.mask).take(self.people, axis=0) + weights[-1]

    def _pulled_back(self, errors: np.ndarray) -> np.ndarray:
        """Apply the transpose of `_logits`."""
        everyone = np.zeros((self.graph.n, errors.shape[1]))
        everyone[self.people] = errors
        return np.vstack([hop(self.graph, everyone), errors.sum(axis=0)])
