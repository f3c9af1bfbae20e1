"""FLIP (Masrour et al. 2020): learn vectors that predict links and hide who shares a group.

A skip-gram generator, a link head and a discriminator take turns. The discriminator learns to tell
whether a pair is of one group, at a loss J_D. The other two then descend on

    (1 - alpha) J_skip - alpha J_D + beta J_L

Departures from the paper:

- J_skip uses negative sampling, and each term is a mean.
- Both networks read the product and the sum of two vectors, in place of their concatenation, so
  that a pair scores the same both ways round.
- The discriminator needs no link labels, so it gets fresh pairs at each step, two steps apart
  as likely links are: too many to learn by heart.
- Hiding groups from the vectors hardly changes which links are predicted. So J_D has a second
  term, a critic that reads the link head's output (after Zhang et al. 2018, "Mitigating Unwanted
  Biases with Adversarial Learning"). `critic=0` leaves it out.

A step touches only the rows of its batch, so its cost does not depend on the graph. A fit takes
people * walks * epochs / 32 steps.
"""

from dataclasses import dataclass
from importlib import import_module
from math import inf

import numpy as np

from unbubble.algorithms.predictors.base import Examples, Scorer
from unbubble.algorithms.predictors.embedding.base import EmbeddingScorer, WalkPredictor
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph


@dataclass(frozen=True)
class Flip(WalkPredictor):
    threads: int | None = 1
    """torch's threads wait for each other by spinning, so on a busy machine more are far slower."""
    alpha: float = 0.1
    """The weight of the adversary; 0 switches it off."""
    beta: float = 0.2
    """The weight of the link head's loss."""
    critic: float = 6.0
    """The weight, within J_D, of the critic of the link head's output."""
    gpu: bool = True
    """Train on a CUDA GPU if there is one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.alpha <= 1 and 0 < self.beta < inf and 0 <= self.critic < inf):
            raise UnbubbleError(
                f"FLIP was given alpha {self.alpha}, beta {self.beta} and critic {self.critic}. "
                "Use an alpha from 0 to 1, a finite beta above 0 and a finite critic from 0 up."
            )
        try:
            import_module("torch")
        except ImportError:
            raise UnbubbleError(
                "The predictor 'flip' needs PyTorch, which is not installed. In the folder of "
                "Unbubble's source, run: pip install '.[flip]'"
            ) from None

    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        from unbubble.algorithms.predictors.embedding.flip_training import train

        rng = np.random.default_rng(self.seed)
        return EmbeddingScorer.of(graph, train(self, graph, examples, rng), rng)
