"""AUC against the share of people who are labelled, as Chin et al. plot it."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.inference import make_model
from unbubble.algorithms.inference.base import Labels
from unbubble.algorithms.measures.accuracy import macro_auc
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.runtime.progress import track


class Point(NamedTuple):
    method: str
    share: float
    mean: float
    spread: float
    """The standard deviation over the repeats."""


def auc_by_share(
    graph: Graph,
    attribute: Attribute,
    methods: Sequence[str],
    shares: Sequence[float] = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
    repeats: int = 5,
    seed: int = 0,
) -> list[Point]:
    """Show each method a random share of the declared values, and take AUC on the others.

    All methods get the same splits. With more than two classes the AUC is the mean of one class
    against the rest. Whoever a method leaves unknown scores the base rate, so abstaining gives 0.5.
    A share at which no split leaves two classes to tell apart has no point.
    """
    if attribute.numeric:
        raise UnbubbleError(
            f"The attribute {attribute.name!r} is numeric, and AUC needs groups. Take it out of "
            "`numeric`, or name another."
        )
    if repeats < 1 or not all(0 < share < 1 for share in shares):
        raise UnbubbleError("Give labelled shares between 0 and 1, and at least one repeat.")
    solvers = {}
    for method in methods:
        model = make_model(method, seed)
        admitted, labels = model.admit(graph, attribute)
        solvers[method] = model.prepare(admitted)
    points = []
    for method, share in track(product(methods, shares), len(methods) * len(shares)):
        areas = []
        for repeat in range(repeats):
            shown, hidden = _split(labels, share, np.random.default_rng([seed, repeat]))
            scores = solvers[method](shown).identity[hidden]
            scores = np.where(np.isnan(scores), shown.base, scores)
            if (area := macro_auc(attribute.codes[hidden], scores)) is not None:
                areas.append(area)
        if areas:
            points.append(Point(method, share, float(np.mean(areas)), float(np.std(areas))))
    return points


def _split(labels: Labels, share: float, rng: np.random.Generator) -> tuple[Labels, np.ndarray]:
    """Return the labels that stay, and a mask of the people whose labels were hidden."""
    count = len(labels.values)
    shown = labels.hiding(rng.permutation(count)[max(2, round(share * count)) :])
    return shown, labels.known & ~shown.known
