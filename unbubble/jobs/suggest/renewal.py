"""Make tonight's lists beside those that stand, keeping all that are still true and good."""

import numpy as np

from unbubble.algorithms.lists import keeping
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.discounts import Discounts
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.lists.ranking import Ranked, rank_in_full, score_lists
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Edges, Graph
from unbubble.jobs.suggest.suggestions import CLAIMS, Suggestions, described, modred_column
from unbubble.runtime.progress import step
from unbubble.settings import Settings


def compared_columns(settings: Settings) -> list[str]:
    """Name the stored properties by which `renew` tells that a list is no longer true."""
    names = ["mutual", "reason"]
    if settings.store_sensitive:
        names += [modred_column(at, name) for at, name in enumerate(settings.protected)]
        names += ["fair_score"] * (settings.infer != "off" and settings.store_inferred)
    return names


def renew(
    standing: Standing, model: Model, scorer: Scorer, pool: Pool, settings: Settings
) -> Suggestions:
    """Return the lists that are to stand, with those that need no writing marked as kept."""
    graph = pool.graph

    def ranked(pool: Pool) -> Ranked:
        return rank_in_full(pool, scorer, model.calibration, model.reranker)

    with step("Re-ranking") as counts:
        targets, true = standing.table(settings.top_k)
        true &= ~_holders(graph, standing.pairs, _untrue(standing, graph, settings))
        targets[~true] = NOBODY
        new = ranked(pool)
        old, padded = score_lists(targets, pool, scorer, model.calibration, model.reranker)
        if "fair_score" in standing.columns:
            true &= ~_steered_by_declined(standing, old, graph)
        bounds = keeping.USUAL if graph.events is None else keeping.WITH_TIME
        if standing.confirmed:
            # The room that rotation frees under the cap is no cause to disturb anyone else.
            bounds = keeping.NONE
        kept, others = keeping.choose(
            old,
            new,
            ~true | _sinking(graph, old, new.lists),
            model.reranker.cap,
            lambda kept: ranked(pool.pinned(kept, targets[kept])),
            bounds,
        )
        kept |= true & (others.lists.targets == targets).all(axis=1)
        tables = zip(
            (*old, padded, pool.places(old)),
            (*others.lists, others.padded, others.places),
            strict=True,
        )
        *lists, padded, places = (np.where(kept[:, None], *both) for both in tables)
        counts["lists_kept"] = int(np.count_nonzero(kept & old.filled[:, 0]))
    made = Suggestions.of(graph, Ranked(Lists(*lists), padded, places, new.plain), settings)
    return made.keeping(standing, kept)


def _untrue(standing: Standing, graph: Graph, settings: Settings) -> np.ndarray:
    """Mark the suggestions that are no longer allowed, or that say more than is so."""
    pairs, stored = standing.pairs, standing.columns
    now = described(graph, pairs, np.False_, settings)
    untrue = ~graph.allowed.eligible(*pairs[:2]) | graph.blocked.contains(*pairs[:2])
    untrue |= ~(stored["mutual"] <= now["mutual"])
    changed = np.flatnonzero(stored["reason"] != now["reason"])
    untrue[changed] |= np.array([x.startswith(CLAIMS) for x in stored["reason"][changed]], bool)
    for name in stored.keys() & now.keys() - {"mutual", "reason", "reason_code", "fallback"}:
        # A pair's modred gives away values that may since have been changed or withdrawn.
        untrue |= (np.isnan(stored[name]) != np.isnan(now[name])) | (stored[name] * now[name] < 0)
    return untrue


def _steered_by_declined(standing: Standing, old: Lists, graph: Graph) -> np.ndarray:
    """Mark the lists whose fair scores still show the inferred value of someone who declined."""
    rows, pairs = old.filled[standing.pairs.sources, 0], old.pairs()
    declined = np.any([attribute.declined for attribute in graph.protected], axis=0)
    assert standing.pairs.weights is not None
    then = standing.columns["fair_score"][rows] * old.scores[old.filled]
    now = old.fair_scores[old.filled] * standing.pairs.weights[rows]
    about = declined[pairs.sources] | declined[pairs.targets]
    return _holders(graph, pairs, about & ~np.isclose(then, now, rtol=1e-3, atol=0))


def _sinking(graph: Graph, old: Lists, new: Lists) -> np.ndarray:
    """Mark the lists in which someone who was seen and not taken is to move down, or out."""
    ignored = old.filled
    ignored[old.filled] = Discounts.of(graph).at(*old.pairs()[:2]) < 1
    sinking = np.zeros(graph.n, bool)
    for place, column in enumerate(old.targets.T):
        rows = np.flatnonzero(ignored[:, place])
        sinking[rows] |= (new.targets[rows, : place + 1] != column[rows, None]).all(axis=1)
    return sinking


def _holders(graph: Graph, pairs: Edges, marked: np.ndarray) -> np.ndarray:
    return np.bincount(pairs.sources[marked], minlength=graph.n) > 0
