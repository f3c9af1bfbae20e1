"""The link predictors, by public name. Each module is imported only when asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from unbubble.errors import UnbubbleError, near_match

if TYPE_CHECKING:
    from unbubble.algorithms.predictors.base import LinkPredictor

PREDICTORS = {
    "common-neighbors": "neighborhood:CommonNeighbors",
    "jaccard": "neighborhood:Jaccard",
    "adamic-adar": "neighborhood:AdamicAdar",
    "resource-allocation": "neighborhood:ResourceAllocation",
    "preferential-attachment": "attachment:PreferentialAttachment",
}


def make_predictor(name: str, seed: int = 0, **parameters: object) -> "LinkPredictor":
    if name not in PREDICTORS:
        raise UnbubbleError(f"There is no predictor {name!r}. {near_match(name, PREDICTORS)}")
    return resolve_name(f"{__name__}.{PREDICTORS[name]}")(seed=seed, **parameters)
