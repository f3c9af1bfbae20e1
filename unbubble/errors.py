"""The error that users see, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class UnbubbleError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the remedy."""


def near_match(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known name, or else lists the names.

    >>> near_match("person", ["Person", "Post"])
    "Did you mean 'Person'?"
    """
    folded = {option.casefold(): option for option in sorted(known)}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    if not folded:
        return "There are none to choose from."
    shown = ", ".join(map(repr, list(folded.values())[:12]))
    return f"Choose from {shown}{' and others' if len(folded) > 12 else ''}."
