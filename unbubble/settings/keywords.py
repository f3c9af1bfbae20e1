"""Python's keywords, made from `declared.py` by scripts/render_settings.py."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict


class Options(TypedDict, total=False):
    protected: str | Sequence[str]
    public: str | Sequence[str]
    numeric: str | Sequence[str]
    declined: bool | int | float | str | Sequence[bool | int | float | str]
    properties: str | Sequence[str]
    directed: bool
    weight: str | None
    time: str | None
    within: str | Sequence[str]
    suggestable: str | None
    recipients: str | None
    top_k: int
    predictor: str
    predictor_options: Mapping[str, bool | int | float | str]
    fairness: str
    fairness_options: Mapping[str, bool | int | float | str]
    infer: str
    infer_options: Mapping[str, bool | int | float | str]
    target_modred: float | Mapping[str, float]
    max_accuracy_loss: float
    max_exposure: int | Literal["auto", "off"]
    store_inferred: bool
    store_sensitive: bool
    seed: int
    dask: str | None
    signals: Path | Any | None
    memberships: Path | Any | None
    id_column: str | None
    source_column: str | None
    target_column: str | None


class EvaluateOptions(Options, total=False):
    protocol: str
    predictors: str | Sequence[str]
    post_processors: str | Sequence[str]
    methods: str | Sequence[str]
    shares: Sequence[float]
    repeats: int


class SimulateOptions(Options, total=False):
    rounds: int
    acceptance: str
    acceptance_rate: float
    cross_acceptance: Sequence[float]
    fatigue: float


class QueryOptions(TypedDict, total=False):
    id: str | int | None
    other: str | int | None
    others: Sequence[str | int] | None
    limit: int
    hours: float
    attribute: str | None


class ConnectionOptions(TypedDict, total=False):
    uri: str
    user: str
    database: str
    password_file: Path | None
