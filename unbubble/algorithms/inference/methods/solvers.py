"""Solve M x = b for many columns, given only a function that applies M.

Both solvers stop when every column has |b - M x| <= tolerance * |b|, and say whether it did.
`preconditioner` approximates the inverse of M's diagonal, one number a row.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from unbubble.algorithms.inference.methods.parts import by_rows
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
            image = apply(direction)
            curvature = _dots(direction, image)
            # A column that is done takes steps of no length.
            length = _ratio(agreement * (squares > goal), curvature)
            squares, agreed = np.sum(by_rows(_reduce, (residual, image, preconditioner), length), 0)
            kept, agreement = _ratio(agreed * (length > 0), agreement), agreed
            by_rows(_advance, (x, direction, residual, preconditioner), length, kept)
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
    return np.sum(by_rows(partial(np.einsum, "ij,ij->j"), (a, b)), axis=0)


def _ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.divide(a, b, out=np.zeros(len(a)), where=b > 0)


@kernel
def _reduce(
    residual: np.ndarray, image: np.ndarray, preconditioner: np.ndarray, length: np.ndarray
) -> np.ndarray:
    """Take a step off the residual r. Return each column's r . r, and r . preconditioned r."""
    sums = np.empty((2, len(length)))
    for c in range(len(length)):
        step, square, agreed = length[c], 0.0, 0.0
        for u in range(len(residual)):
            left = residual[u, c] - step * image[u, c]
            residual[u, c] = left
            square += left * left
            agreed += left * left * preconditioner[u]
        sums[0, c], sums[1, c] = square, agreed
    return sums


@kernel
def _advance(
    x: np.ndarray,
    direction: np.ndarray,
    residual: np.ndarray,
    preconditioner: np.ndarray,
    length: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Move x along the direction, and turn that towards the preconditioned residual."""
    for c in range(len(length)):
        step, share = length[c], kept[c]
        for u in range(len(x)):
            x[u, c] += step * direction[u, c]
            direction[u, c] = share * direction[u, c] + preconditioner[u] * residual[u, c]
