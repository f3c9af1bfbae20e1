"""The one rule for which values are the same group, which are unknown and which are declined.

The queries `modularity` and `group-mix` say the same in Cypher, and a test holds them to it.
"""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

Value = str | int | float | bool
NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "0000-00-00")

_MARGIN = " \"'\u201c\u201d\u201e\u2018\u00ab\u00bb\u200b\ufeff"
_SPACES = re.compile(r"[ \t\n\r]+")
_SAVED_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,14})[.,]00?|-?[0-9](\.[0-9]+)?e\+(0?[0-9]|10)")
_CODE = re.compile("[a-z]{2}")


def spelling(value: object) -> str:
    """Return the form in which values are compared.

    Letter case, Unicode form, extra spaces, outer quotes and a final full stop play no part, and
    nor does the way in which a whole number was saved.

    >>> [spelling(v) for v in (' "Not  Saying." ', 2008.0, "2008.0", True, None, float("nan"))]
    ['not saying', '2008', '2008', 'true', '', '']
    """
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value) if float(value).is_integer() else value)
    if value is None or type(value) is int:
        return "" if value is None else str(value)
    # Upper case first, so that ß meets SS in a way that Cypher can follow.
    text = unicodedata.normalize("NFKC", str(value)).upper().lower().replace("\u2019", "'")
    text = _SPACES.sub(" ", text).lstrip(_MARGIN).rstrip(_MARGIN + ".")
    if _SAVED_FLOAT.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text


def refusals(declined: Iterable[Value]) -> set[str]:
    return set(map(spelling, declined)) - {""}


def stated(spellings: Iterable[str], refused: set[str]) -> list[str]:
    """Return those of a column's spellings that are neither unknown nor declined, in order.

    Among two-letter codes, NA is Namibia or North America.

    >>> stated(["male", "na", "no"], {"no"}), stated(["de", "na", "n/a"], set())
    (['male'], ['de', 'na'])
    """
    given = set(spellings) - refused
    found = given.difference(NO_VALUE)
    if found and all(map(_CODE.fullmatch, found)):
        found |= given & {"na"}
    return sorted(found)


def shown(value: object) -> Value:
    """Return a value as a plain Python one, to name its group."""
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if isinstance(value, int | float):
        return value
    return unicodedata.normalize("NFKC", str(value)).strip()
