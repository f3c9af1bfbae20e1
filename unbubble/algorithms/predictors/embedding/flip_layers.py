"""The parts of FLIP that hold weights, each with an optimiser that touches only the rows in use."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu, linear

from unbubble.algorithms.predictors.embedding.base import LEAK, Head

_HIDDEN = 32
_MOMENTUM, _MEMORY = 0.9, 0.999


class Table:
    """Rows of weights under Adam (Kingma and Ba 2014): `take` some, back-propagate, then `step`.

    Each row has its own clock and one second moment for all its columns. That makes it several
    times as fast as torch's SparseAdam, in two thirds of the memory.
    """

    def __init__(self, values: np.ndarray, device: torch.device) -> None:
        self.values = torch.as_tensor(values, dtype=torch.float32, device=device)
        self._mean = torch.zeros_like(self.values)
        self._square, self._clock = self.values.new_zeros((2, len(values), 1))

    def take(self, rows: np.ndarray) -> Tensor:
        """Return these rows, which may repeat."""
        distinct, places = np.unique(rows.astype(np.int64), return_inverse=True)
        taken = self.take_distinct(torch.as_tensor(distinct, device=self.values.device))
        return taken.index_select(0, torch.as_tensor(places, device=self.values.device))

    def take_distinct(self, rows: Tensor) -> Tensor:
        self._rows, self._taken = rows, self.values.index_select(0, rows).requires_grad_()
        return self._taken

    @torch.no_grad()
    def step(self, rate: float) -> None:
        rows, slope = self._rows, self._taken.grad
        assert slope is not None
        mean = self._mean.index_select(0, rows).lerp_(slope, 1 - _MOMENTUM)
        square = self._square.index_select(0, rows)
        square.lerp_(slope.square().mean(1, keepdim=True), 1 - _MEMORY)
        clock = self._clock.index_select(0, rows) + 1
        spread = (square / (1 - _MEMORY**clock)).sqrt() + 1e-12
        values = self._taken.addcmul(mean, -rate / (1 - _MOMENTUM**clock) / spread)
        self.values.index_copy_(0, rows, values)
        self._mean.index_copy_(0, rows, mean)
        self._square.index_copy_(0, rows, square)
        self._clock.index_copy_(0, rows, clock)


class PairNetwork:
    """The two-layer network that `Head` describes, with any number of outputs."""

    def __init__(
        self, dimensions: int, outputs: int, rng: np.random.Generator, device: torch.device
    ) -> None:
        wide, narrow = (_HIDDEN, dimensions), (outputs, _HIDDEN)
        self._shapes = [(outputs,), (outputs, dimensions), wide, wide, (_HIDDEN,), narrow]
        parts = [rng.uniform(-1, 1, shape).ravel() / dimensions**0.5 for shape in self._shapes]
        self._sizes = [len(part) for part in parts]
        # One weight a row, which makes the table's optimiser plain Adam.
        self.weights = Table(np.concatenate(parts)[:, None], device)
        self._all = torch.arange(sum(self._sizes), device=device)

    def logits(self, first: Tensor, second: Tensor) -> Tensor:
        """Return (pairs, outputs). The next `weights.step` follows the gradient of this call."""
        bias, direct, mix, own, own_bias, out = self._parts(self.weights.take_distinct(self._all))
        product = first * second
        hidden = linear(product, mix) + linear(first + second, own, 2 * own_bias)
        return linear(product, direct, bias) + linear(leaky_relu(hidden, LEAK), out)

    def head(self, vectors: Tensor) -> Head:
        """Return the first output, in numpy."""
        bias, direct, mix, own, own_bias, out = self._parts(self.weights.values)
        parts = (vectors, direct[0], mix, linear(vectors, own, own_bias), out[0])
        x, *arrays = (part.cpu().numpy() for part in parts)
        return Head(x, np.float32(bias[0].item()), *arrays)

    def _parts(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split(self._sizes)
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]
