"""Solve M x = b for many columns, given only a function that applies M.

Both solvers stop when every column has |b - M x| <= tolerance * |b|, and say whether it did.
`preconditioner` approximates the inverse of M's diagonal, one number a row.
"""

from collections.abc import Callable

import numpy as np

from unbubble.algorithms.inference.walks import inverse

Operator = Callable[[np.ndarray], np.ndarray]

# Columns are solved this many at a time, so that scratch memory does not grow with the classes.
_COLUMNS = 16


def conjugate_gradients(
    apply: Operator, b: np.ndarray, preconditioner: np.ndarray, tolerance: float, max_steps: int
) -> tuple[np.ndarray, bool]:
    """Solve a positive semi-definite system by preconditioned conjugate gradients."""
    x, converged = np.zeros(b.shape), True
    for first in range(0, b.shape[1], _COLUMNS):
        solution, residual = x[:, first : first + _COLUMNS], b[:, first : first + _COLUMNS].copy()
        goal = tolerance**2 * _dots(residual, residual)
        direction, previous = np.zeros(residual.shape), np.zeros(len(goal))
        for _ in range(max_steps):
            unsolved = _dots(residual, residual) > goal
            if not unsolved.any():
                break
            guess = preconditioner[:, None] * residual
            agreement = _dots(residual, guess) * unsolved
            direction *= agreement * inverse(previous)
            direction += guess
            image = apply(direction)
            length = agreement * inverse(_dots(direction, image))
            solution += np.multiply(direction, length, out=guess)
            residual -= np.multiply(image, length, out=guess)
            previous = agreement
        converged &= bool((_dots(residual, residual) <= goal).all())
    return x, converged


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
