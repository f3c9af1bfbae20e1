"""An increasing map from raw scores to probabilities, or to numbers on the declared scale."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from unbubble.algorithms.inference.base import Labels

ENOUGH_FOR_MOMENTS = 30
# With next to no held-out values, the map leans this gently on the raw score.
_PRIOR_WEIGHT = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Scale:
    """Turns one method's raw scores into features near unit size, each increasing in the score."""

    centre: np.ndarray
    spread: float
    numeric: bool

    @classmethod
    def of(cls, raw: np.ndarray, labels: Labels) -> Self:
        raw = raw[~np.isnan(raw[:, 0])]
        centre = raw.mean(axis=0) if len(raw) >= ENOUGH_FOR_MOMENTS else labels.base
        spread = np.sqrt(np.square(raw - centre).sum() / max(len(raw), 1))
        # The floor keeps rounding error in constant scores from passing for a signal.
        return cls(centre, max(spread, 1e-6 * labels.values.std()), labels.numeric)

    def features(self, raw: np.ndarray) -> Iterator[np.ndarray]:
        """Yield arrays in the shape of `raw`, 0 for people whom the method did not reach."""
        standard = np.nan_to_num((raw - self.centre) / self.spread)
        if self.numeric:
            yield standard
            return
        # Nearly straight, but outliers (people with few friends) cannot claim certainty.
        yield 2 * np.arcsinh(standard / 2)
        # Nearly the logarithm of the score over the usual one, which suits rare classes.
        usual = np.maximum(self.centre, 1e-4)
        ratio = np.arcsinh(10 * raw / usual) - np.arcsinh(10 * self.centre / usual)
        yield np.nan_to_num(ratio)


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """softmax(offsets + sum of weights * features), or that sum itself for numbers.

    This is Platt scaling with weights that the classes share and that are never negative, so a
    class's logit rises with its own score, and with two classes the raw order is kept.
    """

    weights: np.ndarray
    offsets: np.ndarray
    unit: float | None
    """The standard deviation of a numeric attribute; None for groups."""

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        truth: np.ndarray,
        labels: Labels,
        floors: np.ndarray,
        tolls: np.ndarray,
    ) -> Self:
        """Fit to (features, people, classes). A weight is at least its floor, and pays its toll."""
        # Loading these takes a quarter of a small run, and most runs infer nothing.
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        count = len(features)
        if labels.numeric:
            unit = float(labels.values.std())
            start, truth = labels.base / unit, (truth - labels.base) / unit
        else:
            unit, start = None, np.log(labels.values.sum(axis=0) + 0.5)
        prior = np.append(np.where(tolls > 0, 0, _PRIOR_WEIGHT), np.zeros(len(start)))

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            total = np.einsum("f,fpc->pc", point[:count], features) + point[count:]
            if labels.numeric:
                error = total - truth
                loss = np.square(error).sum() / 2
            else:
                logs = log_softmax(total + start, axis=1)
                loss, error = -(truth * logs).sum(), np.exp(logs) - truth
            slope = np.append(np.einsum("pc,fpc->f", error, features) + tolls, error.sum(axis=0))
            loss += (tolls * point[:count]).sum() + np.square(point - prior).sum() / 2
            return loss, slope + point - prior

        bounds = [(floor, None) for floor in floors] + [(None, None)] * len(start)
        best = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(best[:count], start + best[count:], unit)

    def apply(self, features: Iterable[np.ndarray]) -> np.ndarray:
        from scipy.special import softmax

        total = self.offsets
        for weight, feature in zip(self.weights, features, strict=True):
            total = total + weight * feature
        return softmax(total, axis=1) if self.unit is None else total * self.unit
