"""Fill in an attribute with calibrated probabilities, by any method."""

from dataclasses import dataclass, replace

import numpy as np

from unbubble.algorithms.inference import make_model
from unbubble.algorithms.inference.base import Estimate, Labels, published
from unbubble.algorithms.inference.blend import Blend, blend
from unbubble.algorithms.inference.methods.auto import Auto, beats_base_rate
from unbubble.algorithms.inference.quality import Quality
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute

_WORTH_NAMING = 0.05
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    """The outcome of `infer`. It has no `repr`, so that it cannot reach a log."""

    attribute: Attribute
    """The input, with `inferred` filled. People who declined or were not reached are NaN."""
    method: str
    """As asked for; for `auto`, its members from the heaviest down, such as `spectral+zgl`."""
    converged: bool
    abstained: bool
    """True when `auto` was no better than the base rate. Then only declared values are filled."""
    preference: np.ndarray | None
    """From decoupled smoothing, in the shape of `inferred`. Raw, and as sensitive as the rest."""
    quality: Quality | None
    """None when there was nobody to infer, or too few declared values to check against."""
    note: str
    """One aggregate sentence for the run's summary."""


def infer(
    graph: Graph, attribute: Attribute, method: str, seed: int = 0, **parameters: object
) -> Inference:
    """Infer the attribute for everyone who has neither declared it nor declined to.

    >>> from unbubble.algorithms.simulation.synthetic import generate
    >>> graph = generate(600, undeclared=0.5)
    >>> infer(graph, graph.attribute("gender"), "decoupled").attribute.inferred.shape
    (600, 2)
    """
    model = make_model(method, seed, **parameters)
    graph, labels = model.admit(graph, attribute)
    if not labels.wanted.any():
        nothing = Estimate(np.full((graph.n, labels.values.shape[1]), np.nan))
        # Preferences exist even when every identity is declared.
        raw = model.prepare(graph)(labels) if model.has_preference else nothing
        result = Blend(raw, {method: 1.0}, None)
    elif isinstance(model, Auto):
        result = model.choose(graph, labels)
    else:
        result = blend({method: model.prepare(graph)}, labels, seed)
    estimate = published(result.estimate, labels)
    ranked = sorted(result.shares, key=lambda name: -result.shares[name])
    used = "+".join(name for name in ranked if result.shares[name] >= _WORTH_NAMING) or method

    def shaped(values: np.ndarray) -> np.ndarray:
        return values[:, 0] if labels.numeric else values

    return Inference(
        attribute=replace(attribute, inferred=shaped(estimate.identity)),
        method=used,
        converged=estimate.converged,
        abstained=not result.shares,
        preference=None if estimate.preference is None else shaped(estimate.preference),
        quality=result.quality,
        note=_note(attribute.name, used if used == method else f"auto ({used})", result, labels),
    )


def _note(name: str, method: str, result: Blend, labels: Labels) -> str:
    quality = result.quality
    if not labels.wanted.any():
        return f"Nothing to infer: everyone has declared {name} or declined to."
    if quality is None:
        verdict = "too few declared values are within reach of each other to check the result"
    else:
        kind = "R²" if labels.numeric else "pseudo-R²"
        figure = f"{kind} {quality.skill:.2f}" if quality.auc is None else f"AUC {quality.auc:.2f}"
        verdict = f"on held-out declared values it scored {figure}"
        if not beats_base_rate(quality):
            verdict += f", no better than the {'mean' if labels.numeric else 'base rate'}"
    if not result.shares:
        return f"Inferred nothing about {name}, because {method} abstained: {verdict}."
    # Words, since the difference between two head counts may be a handful of people.
    reached = np.mean(~np.isnan(result.estimate.identity[labels.wanted, 0]))
    share = "all or nearly all" if reached > _NEARLY_ALL else "most" if reached > 0.5 else "some"
    share = share if reached else "none"
    unsettled = "" if result.estimate.converged else ", which did not converge"
    return (
        f"Inferred {name} for {share} of the undeclared people with {method}{unsettled}; {verdict}."
    )
