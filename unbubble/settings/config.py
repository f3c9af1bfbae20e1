"""config.toml: the connection, and the jobs."""

import os
import re
import socket
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, field_validator, model_validator

from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.declared import Connecting, Running, TopLevel
from unbubble.settings.kinds import Name, listed
from unbubble.settings.model import Settings
from unbubble.settings.validation import Strict, validated


def _job_name(name: str) -> str:
    if "." in name:
        raise ValueError(f"the job name {name!r} holds a dot; rename the job")
    return name


def _names(expression: str, after: str, name: str) -> bool:
    return re.search(rf"{after}`?{re.escape(name)}(?!\w)", expression) is not None


class _Table(Strict):
    @classmethod
    def _unknown(cls, name: str) -> str:
        homes: dict[type[Strict], str] = {
            Job: "under [jobs.NAME]",
            Connection: "under [neo4j]",
            Config: "above the first table",
        }
        for home, place in homes.items():
            if name in home.model_fields:
                return f"{name!r} is in the wrong table; move it {place}"
        return super()._unknown(name)


@dataclass(frozen=True)
class Origin:
    """The config that a job is part of."""

    other_jobs: tuple[str, ...] = ()
    file: str | None = field(default=None, compare=False)
    """None for a config that was built in Python."""

    @property
    def host(self) -> str:
        return socket.gethostname()


class Job(Running, Settings, _Table):
    """A subgraph of a database, and when and how to work on it."""

    _origin: Origin = PrivateAttr(Origin())

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    def mixes(self) -> bool:
        return self.suggest and super().mixes

    def part_of(self, origin: Origin) -> Self:
        copy = self.model_copy()
        copy._origin = origin
        return copy

    def changed(self, changes: Mapping[str, Any]) -> Self:
        return super().changed(changes).part_of(self.origin)

    @model_validator(mode="wrap")
    @classmethod
    def _all_decided(cls, given: Any, check: Callable[[Any], Self]) -> Self:
        """Refuse what `init` left for someone to settle. It is no setting, and is never stored."""
        if isinstance(given, dict):
            given = dict(given)
            if questions := listed(given.pop("undecided", [])):
                more = f" ({len(questions) - 1} more follow)" * (len(questions) > 1)
                raise ValueError(
                    f"`init` could not decide this: {questions[0]} Then take it out of "
                    f"`undecided`{more}"
                )
        return check(given)

    @field_validator("time")
    @classmethod
    def _off_is_none(cls, time: str | None) -> str | None:
        """Only files have a time column without naming it."""
        return None if time == "off" else time

    @model_validator(mode="after")
    def _no_protected_feature(self) -> Self:
        """Refuse what the text shows to be a protected attribute under another name."""
        for name in self.protected:
            expression = self.computed.get(name)
            alias = re.fullmatch(r"p\.`?(\w+)`?", expression or "")
            source = alias[1] if alias else name
            features = [
                other
                for other in self.properties
                if other == source
                or (other in self.computed and self.computed[other] == expression)
                or _names(self.computed.get(other, ""), r"\bp\.", source)
            ]
            features += [t for t in self.memberships if _names(expression or "", "[:|] *", t)]
            if features:
                raise ValueError(
                    f"{features[0]!r} would give the predictor the protected {name!r}; take it out "
                    f"of `{'memberships' if features[0] in self.memberships else 'properties'}`"
                )
        return self

    @model_validator(mode="after")
    def _arms_fit(self) -> Self:
        if self.holdout + self.control > 1:
            raise ValueError("`holdout` and `control` add up to more than everyone; lower one")
        if not self.suggest and (self.holdout or self.control):
            raise ValueError(
                "with `suggest = false` there are no lists to compare; take out `holdout` and "
                "`control`"
            )
        return self

    @model_validator(mode="after")
    def _own_names_only(self) -> Self:
        roles: dict[str, str] = {}
        for setting in ("relationships", "signals", "memberships"):
            for name in getattr(self, setting):
                if name in ("SUGGESTED", "DISMISSED"):
                    raise ValueError(f"{name} is never read as a link; take it out of `{setting}`")
                if (other := roles.setdefault(name, setting)) != setting:
                    raise ValueError(f"{name} is in both `{other}` and `{setting}`; keep it in one")
        if "SUGGESTED" in self.exclude:
            raise ValueError("SUGGESTED is never read as input; take it out of `exclude`")
        named = [*roles, *self.exclude]
        for setting in ("not_yet_used", "where"):
            if stray := [name for name in getattr(self, setting) if name not in named]:
                raise ValueError(
                    f"`{setting}` names {stray[0]!r}, which is in neither `relationships`, "
                    f"`exclude`, `signals` nor `memberships`. {near_match(stray[0], named)}"
                )
        if self.key in self.computed:
            raise ValueError(f"{self.key!r} is the key, so it cannot be computed; rename that")
        if self.key in self.protected:
            raise ValueError(f"{self.key!r} is the key, so it cannot be protected; name another")
        if not self.suggest and (self.infer == "off" or not self.store_inferred):
            raise ValueError(
                "with `suggest = false` the job would store nothing; set `infer` and "
                "`store_inferred = true`, or take the job out and run `unbubble clean` on it"
            )
        return self


class Connection(Connecting, _Table):
    @model_validator(mode="after")
    def _no_password_in_uri(self) -> Self:
        if "@" in self.uri:
            raise ValueError("`uri` holds credentials; set `user` and NEO4J_PASSWORD instead")
        return self

    @property
    def password_path(self) -> Path | str | None:
        return self.password_file or os.environ.get("NEO4J_PASSWORD_FILE")

    def password(self) -> str:
        if path := self.password_path:
            return _read(Path(path), "password file").rstrip("\r\n")
        if "NEO4J_PASSWORD" not in os.environ:
            raise UnbubbleError(
                "No Neo4j password was given. Set NEO4J_PASSWORD, or name a file that holds it "
                "in NEO4J_PASSWORD_FILE or `password_file`."
            )
        return os.environ["NEO4J_PASSWORD"]


class Config(TopLevel, _Table):
    neo4j: Connection = Field(default_factory=Connection)
    jobs: dict[Annotated[Name, AfterValidator(_job_name)], Job] = {}

    @field_validator("jobs")
    @classmethod
    def _know_each_other(cls, jobs: dict[str, Job]) -> dict[str, Job]:
        return _together(jobs)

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


ConfigLike = Config | Path | str


def load_config(path: ConfigLike) -> Config:
    """Read config.toml, unless it is read already. Paths in it start at the file's own folder."""
    if isinstance(path, Config):
        return path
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
    config = validated(Config, given, str(path))
    # Links are not followed: a deployment keeps the path, and points it at each new version.
    file = os.fsencode(os.path.normpath(path.absolute())).decode(errors="replace")
    return config.model_copy(update={"jobs": _together(config.jobs, file)})


def _together(jobs: dict[str, Job], file: str | None = None) -> dict[str, Job]:
    return {
        name: job.part_of(Origin(tuple(sorted(set(jobs) - {name})), file))
        for name, job in jobs.items()
    }


def _read(path: Path, what: str, hint: str = "it must be readable") -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UnbubbleError(
            f"Cannot read the {what} {path}: {error.strerror}. Check the path; {hint}."
        ) from None
    except UnicodeError:
        raise UnbubbleError(f"The {what} {path} is not UTF-8 text. Save it as UTF-8.") from None
