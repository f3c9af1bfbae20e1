"""The attribute models, by public name. Each module is imported only when asked for."""

from typing import TYPE_CHECKING

from unbubble.algorithms.registry import build

if TYPE_CHECKING:
    from unbubble.algorithms.inference.base import AttributeModel

METHODS = {
    "decoupled": "methods.decoupled:Decoupled",
    "zgl": "methods.zgl:Zgl",
    "one-hop": "methods.vote:OneHop",
    "two-hop": "methods.vote:TwoHop",
    "link": "methods.link:Link",
    "auto": "methods.auto:Auto",
}


def make_model(name: str, seed: int = 0, **parameters: object) -> "AttributeModel":
    return build(__name__, METHODS, name, parameters, seed=seed)
