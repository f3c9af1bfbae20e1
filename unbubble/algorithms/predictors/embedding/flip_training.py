"""FLIP's training loop. flip.py describes the method."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from unbubble.algorithms.predictors.base import Examples
from unbubble.algorithms.predictors.embedding.base import (
    Head,
    examples_from,
    first_rate,
    first_vectors,
)
from unbubble.algorithms.predictors.embedding.flip_adversary import Adversary
from unbubble.algorithms.predictors.embedding.flip_layers import PairNetwork, Table
from unbubble.algorithms.predictors.embedding.walks import (
    NEGATIVES,
    batches,
    noise_table,
    walk,
    walk_starts,
)
from unbubble.graph import Edges, Graph
from unbubble.runtime.progress import track

if TYPE_CHECKING:
    from unbubble.algorithms.predictors.embedding.flip import Flip

_HEAD_RATE = 0.005
_ADAM_BOOST = 1.4
"""The vectors' rate under Adam, as a multiple of DeepWalk's under plain descent."""
_WALKS, _EXAMPLES, _PROBES = 32, 512, 512
"""What one step takes in."""
_FEWEST_STEPS = 100
_NOISE = 16
"""Noise samples for a walk. All its centres share them."""


def train(flip: "Flip", graph: Graph, given: Examples | None, rng: np.random.Generator) -> Head:
    device = torch.device("cuda" if flip.gpu and torch.cuda.is_available() else "cpu")
    starts = walk_starts(graph, flip.walks * flip.epochs, rng)
    size = int(np.clip(len(starts) // _FEWEST_STEPS, 1, _WALKS))
    steps = ceil(len(starts) / size)
    examples = examples_from(graph, given, steps * _EXAMPLES, rng)
    with _torch_threads(flip.threads_for(graph)):
        model = _Model(flip, graph, examples, rng, device)
        for batch in track(batches(starts, size, rng), steps):
            model.step(walk(graph.neighbors, batch, flip.length), pace=1 - batch.done)
        return model.link.head(model.vectors.values)


class _Model:
    def __init__(
        self,
        flip: "Flip",
        graph: Graph,
        examples: Examples,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        self.flip, self.examples, self.rng, self.device = flip, examples, rng, device
        self.noise, self.rate = noise_table(graph), _ADAM_BOOST * first_rate(graph)
        self.vectors = Table(first_vectors(graph, flip.dimensions, rng), device)
        self.contexts = Table(np.zeros((graph.n, flip.dimensions), np.float32), device)
        self.window = window_weights(flip.length, flip.window).to(device)
        self.link = PairNetwork(flip.dimensions, 1, rng, device)
        # A stream of its own, so that every alpha trains on the same walks and examples.
        opposed = flip.alpha > 0 and graph.protected
        self.adversary = opposed and Adversary(graph, flip.dimensions, rng.spawn(1)[0], device)

    def step(self, walks: np.ndarray, pace: float) -> None:
        flip, rows = self.flip, self.rng.integers(len(self.examples.labels), size=_EXAMPLES)
        probes = self._probes(walks)
        pairs = Edges(*self.examples[:2]).take(rows).joined(probes)
        people = np.concatenate([walks.ravel(), pairs.sources, pairs.targets])
        centres, first, second = self.vectors.take(people).split([walks.size, *[pairs.size] * 2])
        labelled, probed = self.link.logits(first, second)[:, 0].split([_EXAMPLES, _PROBES])
        labels = torch.as_tensor(self.examples.labels[rows], device=self.device).float()

        loss = flip.beta * binary_cross_entropy_with_logits(labelled, labels)
        if self.adversary:
            ends = first[_EXAMPLES:], second[_EXAMPLES:]
            loss -= flip.alpha * self.adversary.play(probes, *ends, probed.sigmoid(), flip.critic)
        loss += (1 - flip.alpha) * self._skip_gram(walks, centres)
        loss.backward()

        self.vectors.step(self.rate * pace)
        self.contexts.step(self.rate * pace)
        self.link.weights.step(_HEAD_RATE * pace)

    def _skip_gram(self, walks: np.ndarray, centres: Tensor) -> Tensor:
        others = np.hstack([walks, self.rng.choice(self.noise, (len(walks), _NOISE))])
        contexts = self.contexts.take(others.ravel()).view(*others.shape, -1)
        return skip_gram_loss(centres.view(*walks.shape, -1) @ contexts.mT, self.window)

    def _probes(self, walks: np.ndarray) -> Edges:
        """Draw pairs two steps apart. Given strangers, the critic would promote those instead."""
        i, t = self.rng.integers(0, (len(walks), walks.shape[1] - 2), (_PROBES, 2)).T
        return Edges(walks[i, t], walks[i, t + 2])


def window_weights(length: int, window: int) -> Tensor:
    """Return (length, length + noise): how much each centre counts each context, then the noise.

    A context counts by the chance that a window of random reach takes it in.
    """
    places = torch.arange(length)
    apart = (places[:, None] - places).abs()
    near = (window + 1 - apart).clamp(min=0) * (apart > 0)
    noise = near.sum(1, keepdim=True).expand(-1, _NOISE) * NEGATIVES / _NOISE
    return torch.cat([near, noise], dim=1) / near.sum()


def skip_gram_loss(products: Tensor, weights: Tensor) -> Tensor:
    """Return a number with the gradient of J_skip, from (walks, length, length + noise) x . y.

    The value of J_skip is never needed, and its logarithms would cost more than the products.
    """
    slope = products.detach().sigmoid()
    slope[:, :, : len(weights)] -= 1
    return products.ravel() @ slope.mul_(weights / len(products)).ravel()


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
