"""What the network is trained to minimise, and in which batches."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np

_ROWS, _LISTS = 512, 64
_FEWEST_STEPS, _USUAL_STEPS, _MOST_STEPS = 150, 2000, 6000
_FEWEST_EPOCHS, _MOST_EPOCHS = 4, 6
_LIST_EPOCHS, _MOST_LIST_STEPS = 5, 1500
_LOG_LOSS_SHARE, _LIST_DECAY = 0.2, 3000


class Loss(Protocol):
    rate: ClassVar[float]

    @property
    def odds(self) -> float:
        """Those of a link, knowing nothing of the pair."""

    @property
    def noise(self) -> float:
        """The variance below which a direction among the features is not worth stretching."""

    @property
    def decay(self) -> float:
        """How hard weights are pulled to zero: the harder, the fewer links there are."""

    def batches(self, rng: np.random.Generator) -> list[slice]:
        """Return the rows for each step."""

    def slopes(self, logits: np.ndarray, rows: slice) -> np.ndarray:
        """Return the derivative of a batch's loss by each logit."""


@dataclass(frozen=True, eq=False)
class LogLoss:
    """Each row on its own. They are in random order."""

    labels: np.ndarray
    rate: ClassVar[float] = 0.004

    @property
    def odds(self) -> float:
        links = self.labels.sum(dtype=np.float32)
        return (links + 0.5) / (len(self.labels) - links + 0.5)

    @property
    def noise(self) -> float:
        return 0.1 + 30 / (self.labels.sum() + 10)

    @property
    def decay(self) -> float:
        return 0.1 + 30 / (self.labels.sum(dtype=np.float32) + 10)

    def batches(self, rng: np.random.Generator) -> list[slice]:
        count = max(len(self.labels) // _ROWS, 1)
        steps = min(max(_USUAL_STEPS, _FEWEST_EPOCHS * count), _MOST_EPOCHS * count)
        steps = min(max(steps, _FEWEST_STEPS), _MOST_STEPS)
        starts = np.arange(1, steps + 1) % count * _ROWS
        return [slice(start, start + _ROWS) for start in starts]

    def slopes(self, logits: np.ndarray, rows: slice) -> np.ndarray:
        return (0.5 + 0.5 * np.tanh(logits / 2) - self.labels[rows]) / max(len(logits), 1)


@dataclass(frozen=True, eq=False)
class ListLoss:
    """Mostly which of a person's candidates they link to: the cross-entropy of a softmax.

    That leaves each person's level free, so a little of the log loss sets it, and scores compare
    between people. The lists are in random order, and each one's rows are together.
    """

    labels: np.ndarray
    weights: np.ndarray
    """How many pairs each row stands for, since non-links are sampled."""
    starts: np.ndarray
    """Each list's first row, and last the number of rows."""
    rate: ClassVar[float] = 0.01

    @property
    def noise(self) -> float:
        return 5.0

    @property
    def odds(self) -> float:
        return (self.labels.sum() + 0.5) / (self.weights.sum() + 0.5)

    @property
    def decay(self) -> float:
        return 0.1 + _LIST_DECAY / (self.labels.sum() + 300)

    @cached_property
    def _lists(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def batches(self, rng: np.random.Generator) -> list[slice]:
        lists, firsts = len(self.starts) - 1, np.empty(0, int)
        steps = min(max(_LIST_EPOCHS * lists // _LISTS, _FEWEST_STEPS), _MOST_LIST_STEPS)
        while len(firsts) < steps:
            epoch = np.arange(-rng.integers(_LISTS), lists + 1, _LISTS)
            firsts = np.append(firsts, rng.permutation(epoch))
        bounds = np.column_stack([firsts, firsts + _LISTS])[:steps]
        return [slice(*rows) for rows in self.starts[bounds.clip(0, lists)]]

    def slopes(self, logits: np.ndarray, rows: slice) -> np.ndarray:
        labels, weights, lists = self.labels[rows], self.weights[rows], self._lists[rows]
        lists = lists - lists[:1]
        odds = np.exp(logits.clip(-60, 30))
        softmax = weights * odds / np.bincount(lists, weights * odds)[lists]
        listwise = softmax * np.bincount(lists, labels)[lists] - labels
        pointwise = weights * (odds / (1 + odds) - labels)
        return ((listwise + _LOG_LOSS_SHARE * (pointwise - listwise)) / _LISTS).astype(np.float32)
