"""What the name of an attribute says that it holds, in any naming style."""

import re

_AGE = re.compile(
    r"\b(user|member|person|customer|student|player|current|under)?age[sd]?"
    r"(group|grp|band|range|bracket|bucket|class|cat|category|(in)?years|yrs)?\b"
    r"|\b(years? ?old|is ?(minor|adult|child|teen)|adult$|(over|under) ?18)\b"
)
_BIRTH = re.compile(r"birth|\b((user)?dob|d o b|yob|b ?day|bdate|byear|(year|date)?born)\b")
_SOMETHING_ELSE = re.compile(
    r"\baccount ?age|place|country|city|town|state|region|\b(sex|gender|order)\b"
)


def names_an_age(name: str) -> bool:
    """Go by whole words.

    >>> [names_an_age(name) for name in ("userAge", "AGE_GROUP", "page", "language")]
    [True, True, False, False]
    """
    return _says(_AGE, name)


def names_a_birth(name: str) -> bool:
    return _says(_BIRTH, name)


def _says(pattern: re.Pattern[str], name: str) -> bool:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", parted)).casefold()
    return bool(pattern.search(words)) and not _SOMETHING_ELSE.search(words)
