"""How well scores and predictions match the truth."""

import math

import numpy as np


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a link outscores a non-link, with a tie counting as half; or NaN.

    Taken on 0/1 predictions, it is the mean of the accuracies on links and on non-links.

    >>> auc(np.array([True, True, False]), np.array([0.9, 0.5, 0.5]))
    0.75
    """
    area = macro_auc(labels.astype(int), np.column_stack([-1.0 * scores, scores]))
    return math.nan if area is None else area


def macro_auc(codes: np.ndarray, scores: np.ndarray, smallest: int = 1) -> float | None:
    """Return the mean one-against-the-rest AUC of the classes that are large enough, if any.

    >>> macro_auc(np.array([0, 0, 1]), np.array([[0.9, 0.1], [0.5, 0.5], [0.5, 0.5]]))
    0.75
    """
    sizes = np.bincount(codes)
    areas = []
    for code in np.flatnonzero((sizes >= smallest) & (sizes < len(codes))):
        inside, outside = scores[codes == code, code], np.sort(scores[codes != code, code])
        beaten = np.searchsorted(outside, inside) + np.searchsorted(outside, inside, "right")
        areas.append(beaten.mean() / (2 * len(outside)))
    return float(np.mean(areas)) if areas else None


def accuracy(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Return the share of pairs that are predicted rightly."""
    return float(np.mean(labels == predicted)) if len(labels) else math.nan
