"""Settings: those of the algorithms, which every interface shares, and config.toml's own."""

import os
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    model_validator,
)

from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.predictors import PREDICTORS
from unbubble.errors import UnbubbleError, near_match

MAX_TOP_K = 1000
Scalar = StrictBool | int | float | str
M = TypeVar("M", bound=BaseModel)


def is_spliceable(name: str) -> bool:
    # Cypher reads \u0060 as a backtick even inside a quoted name.
    return bool(name) and not any(c == "\\" or unicodedata.category(c) == "Cc" for c in name)


def _spliceable(name: str) -> str:
    if not is_spliceable(name):
        raise ValueError(
            f"{name!r} is empty, or holds a backslash or a control character; rename it"
        )
    return name


def _job_name(name: str) -> str:
    if "." in name:
        raise ValueError(f"the job name {name!r} holds a dot; rename the job")
    return name


def _one_of(*options: str) -> AfterValidator:
    def check(value: str) -> str:
        name = value.strip().lower()
        if name not in options:
            raise ValueError(f"{value!r} is not known. {near_match(value, options)}")
        return name

    return AfterValidator(check)


_listed = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Name = Annotated[str, AfterValidator(_spliceable)]
Names = Annotated[list[Name], _listed, AfterValidator(lambda names: list(dict.fromkeys(names)))]
Scalars = Annotated[list[Scalar], _listed]
Target = Annotated[float, Field(ge=-10, le=10)]


class _Strict(BaseModel):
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
                raise ValueError(_misplaced(name, cls))
            if isinstance(value, bool) and cls.model_fields[name].annotation in (int, float):
                raise ValueError(f"`{name}` is not a switch; give it a number")
        return given


class Settings(_Strict):
    """How to make suggestions. docs/settings.md describes each."""

    protected: Annotated[Names, Field(min_length=1)]
    numeric: Names = []
    declined: Scalars = []
    properties: Names = []
    directed: bool = False
    weight: Name | None = None
    time: Name | None = None
    top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K)] = 10
    predictor: Annotated[str, _one_of(*PREDICTORS)] = "learned"
    predictor_options: dict[str, Scalar] = {}
    fairness: Annotated[str, _one_of(*RERANKERS)] = "modred"
    fairness_options: dict[str, Scalar] = {}
    infer: Annotated[str, _one_of("off", *METHODS)] = "off"
    infer_options: dict[str, Scalar] = {}
    target_modred: Target | dict[str, Target] = 1.0
    max_accuracy_loss: Annotated[float, Field(ge=0, le=1)] = 0.10
    max_exposure: Annotated[int, Field(ge=1)] | Literal["auto", "off"] = "auto"
    store_inferred: bool = False
    store_sensitive: bool = True
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    dask: str | None = None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if both := sorted(set(self.protected) & set(self.properties)):
            raise ValueError(f"{both[0]!r} is protected, so take it out of `properties`")
        targeted = self.target_modred if isinstance(self.target_modred, dict) else {}
        for setting, names, allowed in (
            ("numeric", self.numeric, self.protected + self.properties),
            ("target_modred", targeted, self.protected),
        ):
            if stray := [name for name in names if name not in allowed]:
                raise ValueError(
                    f"`{setting}` names {stray[0]!r}, which is not one of the attributes in use. "
                    + near_match(stray[0], allowed)
                )
        if isinstance(self.max_exposure, int) and self.max_exposure < self.top_k:
            raise ValueError("lists cannot be filled with `max_exposure` below `top_k`; raise it")
        return self

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with other values. What concerns only a dropped attribute goes with it."""
        kept = self.model_dump()
        if "protected" in changes:
            names = changes["protected"]
            kept["properties"] = [name for name in self.properties if name not in names]
            kept["numeric"] = [
                name for name in self.numeric if name in [*names, *kept["properties"]]
            ]
            aims = zip(self.protected, self.targets, strict=True)
            kept["target_modred"] = {name: aim for name, aim in aims if name in names}
        return validated(type(self), kept | dict(changes), "Options")

    @property
    def secret(self) -> bool:
        """Whether values are inferred, and nothing that is stored may give them away."""
        return self.infer != "off" and not self.store_inferred

    @property
    def targets(self) -> tuple[float, ...]:
        """The target of each protected attribute."""
        if isinstance(self.target_modred, dict):
            return tuple(self.target_modred.get(name, 1.0) for name in self.protected)
        return (self.target_modred,) * len(self.protected)


class Job(Settings):
    """A subgraph of a database, and when and how to work on it."""

    label: Name
    key: Name
    relationships: Annotated[Names, Field(min_length=1)]
    exclude: Names = []
    filter: dict[Name, Scalars] = {}
    suggest: bool = True
    lease_seconds: Annotated[float, Field(ge=1, le=86_400)] = 60
    schedule: str | None = None
    timezone: str = "UTC"
    time_limit_minutes: Annotated[float, Field(gt=0)] = 360
    retries: Annotated[int, Field(ge=0, le=20)] = 2
    retry_seconds: Annotated[float, Field(gt=0)] = 60
    max_age_hours: Annotated[float, Field(gt=0)] | None = None
    keep_runs: Annotated[int, Field(ge=2)] = 400

    @model_validator(mode="after")
    def _own_names_only(self) -> Self:
        if ours := sorted({"SUGGESTED", "DISMISSED"} & set(self.relationships)):
            raise ValueError(f"{ours[0]} is never read as a link; take it out of `relationships`")
        if "SUGGESTED" in self.exclude:
            raise ValueError("SUGGESTED is never read as input; take it out of `exclude`")
        if self.key in self.protected:
            raise ValueError(f"{self.key!r} is the key, so it cannot be protected; name another")
        if not self.suggest and (self.infer == "off" or not self.store_inferred):
            raise ValueError(
                "with `suggest = false` the job would store nothing; set `infer` and "
                "`store_inferred = true`"
            )
        return self


class Connection(_Strict):
    uri: str = "neo4j://localhost:7687"
    user: str = "neo4j"
    database: str = "neo4j"
    password_file: Path | None = None

    @model_validator(mode="after")
    def _no_password_in_uri(self) -> Self:
        if "@" in self.uri:
            raise ValueError("`uri` holds credentials; set `user` and NEO4J_PASSWORD instead")
        return self

    def password(self) -> str:
        path = self.password_file or os.environ.get("NEO4J_PASSWORD_FILE")
        if path:
            return _read(Path(path), "password file").rstrip("\r\n")
        if "NEO4J_PASSWORD" not in os.environ:
            raise UnbubbleError(
                "No Neo4j password was given. Set NEO4J_PASSWORD, or name a file that holds it "
                "in NEO4J_PASSWORD_FILE or `password_file`."
            )
        return os.environ["NEO4J_PASSWORD"]


class Config(_Strict):
    neo4j: Connection = Field(default_factory=Connection)
    jobs: dict[Annotated[Name, AfterValidator(_job_name)], Job] = {}
    metrics_file: Path | None = None

    def select(self, name: str | None) -> dict[str, Job]:
        """Return the named job, or with no name every job."""
        if not self.jobs:
            raise UnbubbleError("The config has no job. Add a [jobs.NAME] table.")
        if name is not None and name not in self.jobs:
            raise UnbubbleError(f"The config has no job {name!r}. {near_match(name, self.jobs)}")
        return self.jobs if name is None else {name: self.jobs[name]}

    def one(self, name: str | None) -> tuple[str, Job]:
        """Return the named job, or with no name the only one."""
        if len(jobs := self.select(name)) > 1:
            raise UnbubbleError(f"The config has several jobs. Name one of {', '.join(jobs)}.")
        return next(iter(jobs.items()))


def _misplaced(name: str, model: type[BaseModel]) -> str:
    homes: dict[type[BaseModel], str] = {
        Job: "under [jobs.NAME]",
        Connection: "under [neo4j]",
        Config: "above the first table",
    }
    for home, place in homes.items() if model in homes else ():
        if name in home.model_fields:
            return f"{name!r} is in the wrong table; move it {place}"
    return f"unknown setting {name!r}. {near_match(name, model.model_fields)}"


def validated(model: type[M], given: dict[str, Any], origin: str = "Settings") -> M:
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


def load_config(path: Path | str) -> Config:
    """Read config.toml. Paths in it are taken from the file's own folder."""
    path = Path(path)
    try:
        given = tomllib.loads(_read(path, "config file", "`unbubble init` writes one"))
    except tomllib.TOMLDecodeError as error:
        raise UnbubbleError(
            f"{path} is not valid TOML: {error}. Correct that line; if it looks right, retype its "
            "quotes and spaces."
        ) from None
    for table, setting in ((given, "metrics_file"), (given.get("neo4j"), "password_file")):
        if isinstance(table, dict) and isinstance(table.get(setting), str):
            table[setting] = path.parent / Path(table[setting]).expanduser()
    return validated(Config, given, str(path))


def _read(path: Path, what: str, hint: str = "it must be readable") -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UnbubbleError(
            f"Cannot read the {what} {path}: {error.strerror}. Check the path; {hint}."
        ) from None
    except UnicodeError:
        raise UnbubbleError(f"The {what} {path} is not UTF-8 text. Save it as UTF-8.") from None
