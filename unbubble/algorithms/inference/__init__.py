"""The attribute models, by public name. Each module is imported only when asked for."""

from dataclasses import fields
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from unbubble.errors import UnbubbleError, near_match

if TYPE_CHECKING:
    from unbubble.algorithms.inference.base import AttributeModel

METHODS = {
    "decoupled": "decoupled:Decoupled",
    "zgl": "zgl:Zgl",
    "one-hop": "vote:OneHop",
    "two-hop": "vote:TwoHop",
    "link": "link:Link",
    "auto": "auto:Auto",
}


def make_model(name: str, seed: int = 0, **parameters: object) -> "AttributeModel":
    if name not in METHODS:
        raise UnbubbleError(f"There is no inference method {name!r}. {near_match(name, METHODS)}")
    model = resolve_name(f"{__name__}.{METHODS[name]}")
    known = {field.name for field in fields(model)} - {"seed"}
    if odd := sorted(parameters.keys() - known):
        raise UnbubbleError(
            f"The method {name!r} has no parameter {odd[0]!r}. {near_match(odd[0], known)}"
        )
    return model(seed=seed, **parameters)
