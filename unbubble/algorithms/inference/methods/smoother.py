"""What ZGL and decoupled smoothing share: clamp the declared people and solve for the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.inference.base import AttributeModel, Labels
from unbubble.algorithms.inference.methods.parts import by_rows
from unbubble.algorithms.inference.methods.solvers import Operator, conjugate_gradients, iterate
from unbubble.algorithms.inference.methods.walks import inverse
from unbubble.errors import UnbubbleError, near_match
from unbubble.runtime.kernels import kernel

SOLVERS = ("direct", "iterated")


@dataclass
class Smoother(AttributeModel):
    """The mean of a Gaussian field with precision diag(totals) - S, given the declared values.

    The field's prior mean is the base rate, which is where a gamma under 1 pulls people.
    """

    gamma: float = 1.0
    solver: str = "direct"
    """`direct` is conjugate gradients. `iterated` repeats the vote, and has the same limit."""
    tolerance: float = 1e-6
    max_steps: int = 1000
    takes_numbers = True

    def __post_init__(self) -> None:
        if not 0 < self.gamma <= 1:
            raise UnbubbleError(f"gamma is {self.gamma}. Give a number above 0 and at most 1.")
        if self.solver not in SOLVERS:
            raise UnbubbleError(
                f"There is no solver {self.solver!r}. {near_match(self.solver, SOLVERS)}"
            )
        if not 0 < self.tolerance < 1:
            raise UnbubbleError(f"tolerance is {self.tolerance}. Give a number between 0 and 1.")
        if self.max_steps < 1:
            raise UnbubbleError(f"max_steps is {self.max_steps}. Give 1 or more.")

    def smooth(
        self,
        labels: Labels,
        spreading: Callable[[np.ndarray], Operator],
        totals: np.ndarray,
        diagonal: np.ndarray,
    ) -> tuple[np.ndarray, bool]:
        """Return the centred field and whether it converged. It stays 0 where no label reaches.

        `spreading(scale)` applies diag(scale) S, and `diagonal` is that of the precision matrix.
        """
        clamped, spread = labels.centred(), spreading((~labels.known).astype(float))

        def precision(x: np.ndarray) -> np.ndarray:
            image = spread(x)
            by_rows(_take_from, (image, totals, x))
            return image

        solve, divisor = (
            (conjugate_gradients, diagonal) if self.solver == "direct" else (iterate, totals)
        )
        field, converged = solve(
            precision, spread(clamped), inverse(divisor), self.tolerance, self.max_steps
        )
        return field + clamped, converged


@kernel
def _take_from(image: np.ndarray, totals: np.ndarray, x: np.ndarray) -> None:
    """Overwrite `image` with diag(totals) x - image, in one pass and with no new array."""
    for c in range(x.shape[1]):
        for u in range(len(x)):
            image[u, c] = totals[u] * x[u, c] - image[u, c]
