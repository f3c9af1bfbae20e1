"""The one line that Neo4j, files and Python all run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.holdout.rehearsal import make_pool
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.lists.ranking import Ranked, rank_in_full
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Graph
from unbubble.jobs.results.summary import Summary
from unbubble.jobs.suggest.cluster import workers
from unbubble.jobs.suggest.fitted import Fitted
from unbubble.jobs.suggest.fitting import Maker
from unbubble.jobs.suggest.groups import infer_groups
from unbubble.jobs.suggest.renewal import renew
from unbubble.jobs.suggest.resources import require_room
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.jobs.suggest.summary import summarise
from unbubble.runtime.progress import step
from unbubble.settings import Settings


class Store(ABC):
    """Where a graph comes from, and where its model and its lists are kept between runs."""

    @abstractmethod
    def read(self) -> Graph: ...

    @abstractmethod
    def fitted(self, graph: Graph, fit: Callable[[], Fitted]) -> Fitted:
        """Return the stored model if it still serves, or else a new one."""

    @abstractmethod
    def keepable(self) -> Standing | None:
        """Return the standing lists, unless they must all be rewritten."""

    @abstractmethod
    def check(self, recall: float | None) -> None:
        """Raise if lists with this recall must not be published."""

    @abstractmethod
    def publish(self, suggestions: Suggestions) -> None:
        """Write the lists that are not kept."""


@dataclass(frozen=True, eq=False)
class Recommendation:
    suggestions: Suggestions
    summary: Summary
    model: Model


def recommend(
    source: Graph | Store, settings: Settings, make: Maker = make_predictor
) -> Recommendation:
    """Give everyone a fairly ranked list."""
    store, graph = (source, source.read()) if isinstance(source, Store) else (None, source)
    require_room(graph.n, graph.edges.size, settings)
    graph, notes = infer_groups(graph, settings)
    graph = randomized(graph, settings.public)
    with workers(settings.dask):
        fit = partial(Fitted.to, graph, settings, make)
        fitted = store.fitted(graph, fit) if store else fit()
        graph = graph.serving()
        model, standing = fitted.model, store.keepable() if store else None
        if standing:
            suggestions = renew(standing, model, *score(model, graph), settings)
        else:
            suggestions = Suggestions.of(graph, rerank(model, *score(model, graph)), settings)
    if store:
        store.check(fitted.recall)
        store.publish(suggestions)
    return Recommendation(suggestions, summarise(suggestions, fitted, settings, notes), model)


def score(model: Model, graph: Graph) -> tuple[Scorer, Pool]:
    """Return the predictor on this graph, and everyone's candidates with their chances."""
    with step("Scoring candidates") as counts:
        scorer = model.predictor.fit(graph)
        pool = make_pool(scorer, model.reranker.quota(graph), model.calibration)
        counts["candidates"] = int(np.count_nonzero(pool.targets >= 0))
    return scorer, pool


def rerank(model: Model, scorer: Scorer, pool: Pool) -> Ranked:
    with step("Re-ranking") as counts:
        ranked = rank_in_full(pool, scorer, model.calibration, model.reranker)
        counts["suggestions"] = int(np.count_nonzero(ranked.lists.filled))
    return ranked
