"""Build a method from its public name, importing its module only then."""

from collections.abc import Mapping
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any, get_type_hints

from unbubble.errors import UnbubbleError, near_match


def method_class(package: str, known: Mapping[str, str], name: str) -> Any:
    if name not in known:
        raise UnbubbleError(f"There is no method {name!r}. {near_match(name, known)}")
    return resolve_name(f"{package}.{known[name]}")


def build(
    package: str, known: Mapping[str, str], name: str, given: Mapping[str, object], **fixed: object
) -> Any:
    """Return the dataclass that `known` names, with a user's parameters checked and converted."""
    method = method_class(package, known, name)
    offered = [
        field.name for field in fields(method) if not field.kw_only and field.name not in fixed
    ]
    parameters = {}
    for option, value in given.items():
        if option not in offered:
            raise UnbubbleError(f"{name} has no option {option!r}. {near_match(option, offered)}")
        from pydantic import TypeAdapter, ValidationError

        try:
            parameters[option] = TypeAdapter(get_type_hints(method)[option]).validate_python(value)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise UnbubbleError(f"{name} cannot take {option} = {value!r}. {cause}.") from None
    return method(**fixed, **parameters)
