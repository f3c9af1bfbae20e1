"""The options that each task has no use for. Given to it, they are refused and never ignored."""

from collections.abc import Iterable

from unbubble.errors import UnbubbleError
from unbubble.settings import Settings

_ALL = {*Settings.model_fields, "exclude"}
_READING = {"protected", "numeric", "declined", "directed"}
_LISTS = {"public", "top_k", "max_exposure", "dask"}
_STORING = {"store_inferred", "store_sensitive"}
_UNUSED = {
    "suggest": set(),
    "audit": _ALL - _READING,
    "infer": _ALL - _READING - {"properties", "infer", "infer_options", "seed"},
    "score": _LISTS,
    "simulate": _STORING,
    "the ranking protocol": _STORING,
    "the paper protocol": _STORING | _LISTS,
    "the inference protocol": _ALL - _READING - {"properties", "seed"},
}


def refuse_unused(task: str, given: Iterable[str]) -> None:
    if unused := sorted(_UNUSED[task].intersection(given)):
        raise UnbubbleError(f"`{unused[0]}` would have no effect on {task}. Leave it out.")
