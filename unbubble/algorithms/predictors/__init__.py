"""The link predictors, by public name. Each module is imported only when asked for."""

from typing import TYPE_CHECKING

from unbubble.algorithms.registry import build

if TYPE_CHECKING:
    from unbubble.algorithms.predictors.base import LinkPredictor

PREDICTORS = {
    "common-neighbors": "neighborhood:CommonNeighbors",
    "jaccard": "neighborhood:Jaccard",
    "adamic-adar": "neighborhood:AdamicAdar",
    "resource-allocation": "neighborhood:ResourceAllocation",
    "preferential-attachment": "attachment:PreferentialAttachment",
    "recently-popular": "recency:RecentlyPopular",
    "recent-adamic-adar": "recency:RecentAdamicAdar",
    "learned": "learned:Learned",
    "deepwalk": "embedding.deepwalk:DeepWalk",
    "flip": "embedding.flip:Flip",
}
TIMED_PREDICTORS = ("recently-popular", "recent-adamic-adar")
"""Those that work only where links have times."""


def make_predictor(name: str, seed: int = 0, **parameters: object) -> "LinkPredictor":
    return build(__name__, PREDICTORS, name, parameters, seed=seed)
