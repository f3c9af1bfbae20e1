"""FLIP's adversary: the only part of any predictor that reads the protected attributes.

For each attribute, over the pairs of two different people who both declared it,

    J_D = cross-entropy(D(x_u, x_v), same group) - critic * w * mean(p_uv * excess_uv)

D is the paper's discriminator. In the second term p is the link head's probability, and excess is
[same group] less what chance would give, so the mean is how segregated the likely links are. The
critic's weight w is the sigmoid of a running mean of it: near 1 while they are segregated, and
fading once they mix more than chance would. The pull on a pair is therefore bounded, and never
towards segregation. Where the graph's Q is above 0.05, excess is scaled by sqrt(0.05 / Q): few
likely links cross groups there, and the full pull would bury all the good candidates.

Numbers are grouped by quartile, and inferred values are not read.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.predictors.embedding.flip_layers import PairNetwork
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

_RATE = 0.005
_CRITIC_RATE = 0.05
_CRITIC_SOFTNESS = 0.008
"""A few times the sampling error of the running mean, so that w does not chase noise."""
_MILD_Q = 0.05


class Adversary:
    def __init__(
        self, graph: Graph, dimensions: int, rng: np.random.Generator, device: torch.device
    ) -> None:
        self._attributes = [
            _in_groups(attribute).take(graph.seen_as(attribute, np.arange(graph.n)))
            for attribute in graph.protected
        ]
        self._today = [segregation_of(graph, attribute) for attribute in self._attributes]
        self._network = PairNetwork(dimensions, len(self._attributes), rng, device)
        self._running = torch.zeros(len(self._attributes), device=device)

    def play(
        self, pairs: Edges, first: Tensor, second: Tensor, chances: Tensor, critic: float
    ) -> Tensor:
        """Take a step against these vectors and link probabilities, then return J_D on them."""
        same, known, excess = self._facts(pairs)

        def cross_entropy(first: Tensor, second: Tensor) -> Tensor:
            logits = self._network.logits(first, second)
            return binary_cross_entropy_with_logits(logits, same, known)

        cross_entropy(first.detach(), second.detach()).backward()
        self._network.weights.step(_RATE)
        segregation = (chances[:, None] * excess).mean(0)
        self._running.lerp_(segregation.detach(), _CRITIC_RATE)
        weights = (self._running / _CRITIC_SOFTNESS).sigmoid()
        return cross_entropy(first, second) - critic * (weights * segregation).mean()

    def _facts(self, pairs: Edges) -> Tensor:
        """Return same, known and excess, each (pairs, attributes)."""
        u, v = pairs[:2]
        facts = np.empty((3, pairs.size, len(self._today)), np.float32)
        for a, (attribute, today) in enumerate(zip(self._attributes, self._today, strict=True)):
            known = today.known[u] & today.known[v] & (u != v)
            excess = np.nan_to_num(today.cost(u, v) + today.value)
            if today.value > _MILD_Q:
                excess *= (_MILD_Q / today.value) ** 0.5
            facts[:, :, a] = attribute.codes[u] == attribute.codes[v], known, known * excess
        return torch.as_tensor(facts, device=self._running.device)


def _in_groups(attribute: Attribute) -> Attribute:
    codes, names = attribute.bands
    return Attribute(attribute.name, tuple(names), codes, attribute.declined)
