"""Check what users set, and say in one line what is wrong."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from unbubble.errors import UnbubbleError, near_match

M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    """A table of settings that refuses what it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _offer_near_match(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict):
            raise ValueError("a table of settings belongs here; use [neo4j] or [jobs.NAME]")
        for name, value in given.items():
            if name == "password":
                raise ValueError("a password does not go here; set NEO4J_PASSWORD or password_file")
            if name not in cls.model_fields:
                raise ValueError(cls._unknown(name))
            if isinstance(value, bool) and cls.model_fields[name].annotation in (int, float):
                raise ValueError(f"`{name}` is not a switch; give it a number")
        return given

    @classmethod
    def _unknown(cls, name: str) -> str:
        return f"unknown setting {name!r}. {near_match(name, cls.model_fields)}"


def validated(model: type[M], given: dict[str, Any], origin: str = "Options") -> M:
    """Build settings, or raise one line that says which is wrong and how."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        # A union adds the name of the type that was tried to the place.
        place = ".".join(
            p for p in map(str, first["loc"]) if "[" not in p and "constrained" not in p
        )
        cause = "is missing; add it" if first["type"] == "missing" else first["msg"]
        cause = cause.removeprefix("Value error, ")
        where = f"{origin}: {place}" if place else origin
        raise UnbubbleError(f"{where}: {cause}{'' if cause[-1] in '.?' else '.'}") from None
