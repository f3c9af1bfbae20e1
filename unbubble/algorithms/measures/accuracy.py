"""How well scores and predictions match the true links. Each is NaN where it is not defined."""

import math

import numpy as np

from unbubble.algorithms.inference.quality import macro_auc


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a link outscores a non-link, with a tie counting as half.

    Taken on 0/1 predictions, it is the mean of the accuracies on links and on non-links.

    >>> auc(np.array([True, True, False]), np.array([0.9, 0.5, 0.5]))
    0.75
    """
    area = macro_auc(labels.astype(int), np.column_stack([-1.0 * scores, scores]))
    return math.nan if area is None else area


def accuracy(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Return the share of pairs that are predicted rightly."""
    return float(np.mean(labels == predicted)) if len(labels) else math.nan
