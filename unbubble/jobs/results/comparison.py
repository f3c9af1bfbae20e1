"""What an evaluation found."""

from typing import Self

import numpy as np

from unbubble.jobs.results.summary import Figure, Frozen


class Spread(Frozen):
    """The mean and standard deviation over the repeats in which a figure is defined."""

    mean: Figure = None
    spread: Figure = None

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        values = values[np.isfinite(values)]
        return cls(
            mean=values.mean() if len(values) else None,
            spread=values.std() if len(values) > 1 else None,
        )

    def text(self, digits: int = 3) -> str:
        spread = "" if self.spread is None else f" ± {self.spread:.{digits}f}"
        return "-" if self.mean is None else f"{self.mean:z.{digits}f}{spread}"


class Row(Frozen):
    predictor: str
    """What ran. It differs from `asked` where a plain predictor stood in."""
    asked: str
    fairness: str
    accuracy: dict[str, Spread]
    attributes: dict[str, dict[str, Spread]]
    """For each protected attribute, its segregation and parity on declared values."""

    @property
    def name(self) -> str:
        ran = self.predictor + f" (asked: {self.asked})" * (self.asked != self.predictor)
        return ran if self.fairness == "off" else f"{ran} + {self.fairness}"


class CurvePoint(Frozen):
    attribute: str
    method: str
    share: float
    auc: Spread


class Comparison(Frozen):
    protocol: str
    repeats: int
    top_k: int | None = None
    rows: list[Row] = []
    curve: list[CurvePoint] = []
    """The inference protocol has this in place of rows."""
