"""What a setting is declared with. pydantic obeys these marks, which do not load it."""

import unicodedata
from collections.abc import Callable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from unbubble.errors import near_match

REQUIRED = ...


class Limits:
    """Bounds on a value, by pydantic's names for them: `ge`, `lt`, `min_length` and so on."""

    def __init__(self, **bounds: float) -> None:
        self.bounds = bounds

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Any]) -> Any:
        return handler(source) | self.bounds


class Check:
    """A function that converts or refuses a value, "before" or "after" its type is checked."""

    def __init__(self, when: str, function: Callable[[Any], Any]) -> None:
        self.when, self.function = when, function

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Any]) -> Any:
        from pydantic_core import core_schema

        wrap = getattr(core_schema, f"no_info_{self.when}_validator_function")
        return wrap(self.function, handler(source))


class About(NamedTuple):
    help: str
    """Markdown for the manual. The first sentence is the flag's help."""
    topic: str = ""
    """Decides which tasks take the setting, or under which heading of the manual it stands."""
    flags: tuple[str, ...] | None = None
    """Its spellings on the command line, if they are not just its name."""
    env: tuple[str, ...] = ()
    """Variables that stand in for the flag."""


class Setting(NamedTuple):
    name: str
    kind: Any
    default: Any
    about: About


def settings_of(*tables: type) -> list[Setting]:
    return [
        Setting(name, kind, vars(table).get(name, REQUIRED), kind.__metadata__[-1])
        for table in tables
        for name, kind in table.__annotations__.items()
    ]


def alternatives(kind: Any) -> Iterator[Any]:
    """Yield the types that a value may have, without their marks, and without None."""
    if get_origin(kind) is Annotated:
        yield from alternatives(kind.__origin__)
    elif get_origin(kind) in (Union, UnionType):
        for member in get_args(kind):
            yield from alternatives(member)
    elif kind is not NoneType:
        yield kind


def is_spliceable(name: str) -> bool:
    # Cypher reads \u0060 as a backtick even inside a quoted name.
    return bool(name) and not any(c == "\\" or unicodedata.category(c) == "Cc" for c in name)


def _spliceable(name: str) -> str:
    if not is_spliceable(name):
        raise ValueError(
            f"{name!r} is empty, or holds a backslash or a control character; rename it"
        )
    return name


def one_of(*options: str) -> Check:
    def check(value: str) -> str:
        name = value.strip().lower()
        if name not in options:
            raise ValueError(f"{value!r} is not known. {near_match(value, options)}")
        return name

    return Check("after", check)


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


ONE_OR_MORE = Check("before", listed)
_DISTINCT = Check("after", lambda names: list(dict.fromkeys(names)))
Name = Annotated[str, Check("after", _spliceable)]
Names = Annotated[list[Name], ONE_OR_MORE, _DISTINCT]
SomeNames = Annotated[list[Name], Limits(min_length=1), ONE_OR_MORE, _DISTINCT]
Expression = Annotated[str, Limits(strip_whitespace=True, min_length=1)]
Labels = Annotated[list[str], ONE_OR_MORE]
Scalar = Annotated[bool, Limits(strict=True)] | int | float | str
Scalars = Annotated[list[Scalar], ONE_OR_MORE]
Count = Annotated[int, Limits(ge=1)]
Positive = Annotated[float, Limits(gt=0)]
Share = Annotated[float, Limits(ge=0, le=1)]
