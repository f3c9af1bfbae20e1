"""The best blend of models that the declared values support, or no inference at all."""

from dataclasses import dataclass, replace

import numpy as np

from unbubble.algorithms.inference.base import AttributeModel, Labels, Solver
from unbubble.algorithms.inference.blend import Blend, blend
from unbubble.algorithms.inference.methods.link import Link
from unbubble.algorithms.inference.methods.posterior import Posterior
from unbubble.algorithms.inference.methods.properties import Properties
from unbubble.algorithms.inference.methods.spectral import SpectralPosterior
from unbubble.algorithms.inference.methods.zgl import Zgl
from unbubble.algorithms.inference.quality import Quality
from unbubble.graph import Graph

_MOST_LINK_CELLS = 200_000
_LEAST_Z, _MOST_Z = 0.25, 2.5
_PEOPLE_PER_Z = 400


@dataclass
class Auto(AttributeModel):
    """Weigh two posteriors, ZGL, LINK and the allowed properties by cross-validation.

    Its scores are already calibrated. Cost: up to eleven fits of each member, and two once there
    are 30,000 declared values.
    """

    takes_numbers = True

    def prepare(self, graph: Graph) -> Solver:
        return lambda labels: self.choose(graph, labels).estimate

    def choose(self, graph: Graph, labels: Labels) -> Blend:
        """Return the blend. If it is no better than the base rate, it is empty and all NaN."""
        models: dict[str, AttributeModel] = {
            "spectral": SpectralPosterior(self.seed),
            "posterior": Posterior(),
            "zgl": Zgl(gamma=0.99, tolerance=1e-4),
        }
        if not labels.numeric and graph.n * labels.values.shape[1] <= _MOST_LINK_CELLS:
            models["link"] = Link()
        if graph.properties:
            models["properties"] = Properties()
        members = {name: model.prepare(graph) for name, model in models.items()}
        best = blend(members, labels, self.seed)
        if beats_base_rate(best.quality):
            return best
        nothing = np.full_like(best.estimate.identity, np.nan)
        return Blend(replace(best.estimate, identity=nothing), {}, best.quality)


def beats_base_rate(quality: Quality | None) -> bool:
    """Tell whether the held-out gain is more than luck.

    A hundred people cannot put even a useful gain beyond doubt, so the bar starts low. It rises
    to 2.5 standard errors at a thousand, who can.
    """
    if quality is None:
        return False
    return quality.z > min(max(quality.people / _PEOPLE_PER_Z, _LEAST_Z), _MOST_Z)
