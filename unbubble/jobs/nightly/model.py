"""The model that a job keeps in the database, and when it must be fitted anew."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Self

from unbubble import algorithms
from unbubble.algorithms.model import Model
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.stored_model import read_model, write_model
from unbubble.jobs.nightly.drift import Profile
from unbubble.jobs.suggest.fitted import Fitted
from unbubble.settings import Settings
from unbubble.settings.config import Job

_SUBGRAPH = {"label", "key", "relationships", "exclude", "filter", "suggest"}
_SUBGRAPH |= {"signals", "memberships", "where", "computed"}
_STORING = {"store_inferred", "store_sensitive"}


@dataclass(frozen=True, eq=False)
class StoredModel:
    fitted: Fitted
    profile: Profile
    settings: str
    """The `digest` of the job that it was fitted for."""

    @classmethod
    def read(cls, database: Database, name: str) -> Self | None:
        """Return the job's model, unless there is none or other code fitted it."""
        stored = read_model(database, name)
        if stored.get("code") != _code():
            return None
        model, figures = Model.from_json(stored["model"]), json.loads(stored["figures"])
        profile = Profile.model_validate_json(stored["profile"])
        return cls(Fitted(model, figures, stored["fitted_at"]), profile, stored["settings"])

    def save(self, lease: Lease) -> None:
        write_model(
            lease,
            run=lease.run,
            fitted_at=self.fitted.at,
            code=_code(),
            settings=self.settings,
            model=self.fitted.model.to_json(),
            figures=json.dumps(self.fitted.figures),
            profile=self.profile.model_dump_json(),
        )

    def outdated(self, job: Job, profile: Profile, now: datetime) -> str | None:
        """Say why the model no longer serves, if it does not."""
        assert self.fitted.at is not None
        if self.settings != digest(job):
            return "settings"
        if profile.has_drifted_from(self.profile):
            return "drift"
        # A nightly run starts a little earlier or later each time.
        return "age" if (now - self.fitted.at).total_seconds() > job.refit_days * 85_500 else None


def fingerprint(job: Job) -> str:
    """Return a digest of the settings that bear on recall."""
    return _hashed(job, set())


def digest(job: Job) -> str:
    """Return a digest of the settings that bear on the lists."""
    return _hashed(job, _STORING | {"holdout", "control", "rotation"})


def _hashed(job: Job, besides: set[str]) -> str:
    bearing = set(Settings.model_fields) - {"dask", *_STORING} | _SUBGRAPH | besides
    chosen = job.model_dump_json(include=bearing, exclude_defaults=True)
    return sha256(chosen.encode()).hexdigest()[:16]


@cache
def _code() -> str:
    """Hash the code that gives a model's numbers and figures their meaning."""
    package = Path(algorithms.__file__).parents[1]
    folders = ("algorithms", "graph", "jobs/suggest", "jobs/refresh", "jobs/results")
    files = sorted(file for folder in folders for file in (package / folder).rglob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
