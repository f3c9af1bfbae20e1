"""The weights and times of relationships, from however the application stores them."""

from typing import Any

import numpy as np

from unbubble.cypher import quoted, statement
from unbubble.errors import UnbubbleError


def link_value(name: str, *, dates: bool = False) -> str:
    """Return the Cypher that reads a property of `link`, for `link_numbers` to convert."""
    return statement("read/seconds", time=quoted(name)) if dates else f"link.{quoted(name)}"


def link_numbers(values: list[Any], name: str, *, dates: bool = False) -> np.ndarray:
    try:
        return np.array(_without_text(values) if dates else values, float).reshape(len(values))
    except (TypeError, ValueError):
        raise UnbubbleError(
            f"Some relationships have a {name!r} that is not a number{' or an ISO date' * dates}. "
            "Convert them, or name another property."
        ) from None


def _without_text(times: list[Any]) -> list[Any]:
    """Replace the dates that are stored as text with their seconds."""
    if not (texts := [time for time in times if isinstance(time, str)]):
        return times
    import polars as pl

    from unbubble.connector.columns import seconds_of

    seconds = iter(np.asarray_chkfinite(seconds_of(pl.Series(texts))).tolist())
    return [next(seconds) if isinstance(time, str) else time for time in times]
