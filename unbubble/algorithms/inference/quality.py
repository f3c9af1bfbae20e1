"""How good estimates are, against values that the model did not see."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.measures.accuracy import macro_auc

_BINS = 10
# Holding out a member of a smaller class leaves next to nobody to learn that class from.
_SMALLEST_CLASS = 5


@dataclass(frozen=True)
class Quality:
    """Cross-validated figures. They describe declared people, who may differ from the others."""

    people: int
    """How many held-out declared values the figures rest on."""
    skill: float
    """The share of the base rate's log loss (for numbers, the mean's squared error) removed."""
    z: float
    """That gain, in standard errors."""
    auc: float | None = None
    """None for a numeric attribute, or when no class has five people held out."""
    calibration_error: float | None = None
    """None for a numeric attribute."""


def assess(truth: np.ndarray, predicted: np.ndarray, base: np.ndarray, *, numeric: bool) -> Quality:
    """Compare predictions with the truth, both in the shape of `Labels.values`."""

    def losses(guess: np.ndarray) -> np.ndarray:
        cells = (truth - guess) ** 2 if numeric else -truth * np.log(np.maximum(guess, 1e-12))
        return cells.sum(axis=1)

    before = losses(base)
    gains = before - losses(predicted)
    skill = float(gains.sum() / before.sum()) if before.any() else 0.0
    z = float(gains.mean() / gains.std() * np.sqrt(len(gains))) if gains.std() else 0.0
    if numeric:
        return Quality(len(truth), skill, z)
    codes = truth.argmax(axis=1)
    return Quality(
        len(truth),
        skill,
        z,
        macro_auc(codes, predicted, _SMALLEST_CLASS),
        calibration_error(codes, predicted),
    )


def calibration_error(codes: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the mean gap between promised and observed frequency, over ten bins of equal width.

    With two classes the promise is the second's probability; with more, the likeliest's.
    """
    chosen = probabilities.argmax(axis=1) if probabilities.shape[1] > 2 else np.ones_like(codes)
    promised = probabilities[np.arange(len(codes)), chosen]
    bins = np.minimum(promised * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, promised - (codes == chosen))).sum() / len(codes))
