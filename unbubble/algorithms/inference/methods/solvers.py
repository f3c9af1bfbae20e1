"""Solve M x = b for many columns, given only a function that applies M.

Both solvers stop when every column has |b - M x| <= tolerance * |b|, and say whether it did.
`preconditioner` approximates the inverse of M's diagonal, one number a row.
"""

from collections.abc import Callable

import numpy as np

from unbubble.runtime.kernels import kernel

Operator = Callable[[np.ndarray], np.ndarray]

# Columns are solved this many at a time, so that scratch memory does not grow with the classes.
_COLUMNS = 16


def conjugate_gradients(
    apply: Operator, b: np.ndarray, preconditioner: np.ndarray, tolerance: float, max_steps: int
) -> tuple[np.ndarray, bool]:
    """Solve a positive semi-definite system by preconditioned conjugate gradients."""
    parts, converged = [], True
    for first in range(0, b.shape[1], _COLUMNS):
        residual = b[:, first : first + _COLUMNS].copy()
        x, direction = np.zeros(residual.shape), preconditioner[:, None] * residual
        squares, agreement = _dots(residual, residual), _dots(residual, direction)
        goal = tolerance**2 * squares
        for _ in range(max_steps):
            if (squares <= goal).all():
                break
            agreement[squares <= goal] = 0
            _step(x, residual, direction, apply(direction), preconditioner, agreement, squares)
        parts.append(x)
        converged &= bool((squares <= goal).all())
    return np.hstack(parts), converged


def iterate(
    apply: Operator, b: np.ndarray, preconditioner: np.ndarray, tolerance: float, max_steps: int
) -> tuple[np.ndarray, bool]:
    """Repeat x += preconditioner * (b - M x), from x = 0."""
    x, residual, goal = np.zeros(b.shape), b, tolerance**2 * _dots(b, b)
    for _ in range(max_steps):
        if (_dots(residual, residual) <= goal).all():
            break
        x += preconditioner[:, None] * residual
        residual = b - apply(x)
    return x, bool((_dots(residual, residual) <= goal).all())


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    # BLAS would add in an order that depends on its thread count.
    return np.einsum("ij,ij->j", a, b)


@kernel
def _step(
    x: np.ndarray,
    residual: np.ndarray,
    direction: np.ndarray,
    image: np.ndarray,
    preconditioner: np.ndarray,
    agreement: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Take one step in place, in each column whose agreement (r . preconditioned r) is not 0."""
    n = len(x)
    for c in range(x.shape[1]):
        curvature = 0.0
        for u in range(n):
            curvature += direction[u, c] * image[u, c]
        if agreement[c] <= 0 or curvature <= 0:
            continue
        length, square, agreed = agreement[c] / curvature, 0.0, 0.0
        for u in range(n):
            left = residual[u, c] - length * image[u, c]
            residual[u, c] = left
            square += left * left
            agreed += left * left * preconditioner[u]
        kept = agreed / agreement[c]
        for u in range(n):
            x[u, c] += length * direction[u, c]
            direction[u, c] = kept * direction[u, c] + preconditioner[u] * residual[u, c]
        agreement[c], squares[c] = agreed, square
