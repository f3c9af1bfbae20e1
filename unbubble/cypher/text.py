"""Users' names and settings as Cypher text, which cannot be read as anything else."""

from collections.abc import Iterable, Sequence

from unbubble.settings.kinds import Scalar


def quoted(name: str) -> str:
    """Quote a name that the settings have checked for backslashes and control characters.

    >>> quoted("a`b")
    '`a``b`'
    """
    return "`" + name.replace("`", "``") + "`"


def any_of(types: Iterable[str]) -> str:
    return "|".join(map(quoted, types))


def literal(value: Scalar | Sequence[Scalar]) -> str:
    r"""Write a value from the settings, where every number is finite.

    >>> print(literal([True, -2, 0.5, "it's\n"]))
    [true, -2, 0.5, 'it\'s\u000a']
    """
    if isinstance(value, str):
        return "'" + "".join(map(_escaped, value)) + "'"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(literal, value))}]"
    return repr(value).lower()


def _escaped(character: str) -> str:
    if character in "\\'":
        return f"\\{character}"
    if character.isprintable() or ord(character) > 0xFFFF:
        return character
    return f"\\u{ord(character):04x}"
