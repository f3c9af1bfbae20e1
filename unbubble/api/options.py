"""The options that the API's functions share."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from unbubble.graph import Graph
from unbubble.graph.attribute import Value
from unbubble.jobs.inputs.relevance import refuse_unused
from unbubble.jobs.inputs.sources import Columns, GraphLike, load
from unbubble.settings import Settings
from unbubble.settings.validation import validated

Names = str | Sequence[str]


class Options(TypedDict, total=False):
    """The settings of a job that do not concern a database."""

    public: Names
    numeric: Names
    declined: Sequence[Value]
    properties: Names
    directed: bool
    weight: str
    time: str
    top_k: int
    predictor: str
    predictor_options: Mapping[str, Value]
    fairness: str
    fairness_options: Mapping[str, Value]
    infer: str
    infer_options: Mapping[str, Value]
    target_modred: float | Mapping[str, float]
    max_accuracy_loss: float
    max_exposure: int | str
    store_inferred: bool
    store_sensitive: bool
    seed: int
    dask: str


def prepared(
    task: str,
    graph: GraphLike,
    protected: Names,
    attributes: Columns | None,
    options: Mapping[str, object],
) -> tuple[Graph, Settings]:
    refuse_unused(task, options)
    settings = validated(Settings, {"protected": protected, **options})
    return load(graph, settings, attributes), settings
