"""Make tonight's lists beside those that stand, keeping all that are still true and good."""

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.keeping import choose
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.lists.ranking import Ranked, rank_in_full
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Edges, Graph
from unbubble.jobs.suggest.suggestions import CLAIMS, Suggestions, described
from unbubble.runtime.progress import step
from unbubble.settings import Settings


def compared_columns(settings: Settings) -> list[str]:
    """Name the stored properties by which `renew` tells that a list is no longer true."""
    names = ["mutual", "reason"]
    if settings.store_sensitive:
        names += [
            f"modred_{name}" if at else "modred" for at, name in enumerate(settings.protected)
        ]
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
        old, padded = _scored(targets, model, scorer, pool)
        if "fair_score" in standing.columns:
            true &= ~_steered_by_declined(standing, old, graph)
        kept, others = choose(
            old,
            new,
            ~true | _sinking(graph, old, new.lists),
            model.reranker.cap,
            lambda kept: ranked(pool.pinned(kept, targets[kept])),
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


def _scored(
    targets: np.ndarray, model: Model, scorer: Scorer, pool: Pool
) -> tuple[Lists, np.ndarray]:
    """Score standing lists by today's graph, and mark the slots that name no candidate."""
    lists = Lists(targets, np.zeros(targets.shape), np.zeros(targets.shape))
    outside = lists.filled
    for place, column in enumerate(targets.T):
        people, found = np.nonzero((pool.targets == column[:, None]) & (column != NOBODY)[:, None])
        lists.scores[people, place], outside[people, place] = pool.scores[people, found], False
    lists.scores[outside] = model.calibration(scorer.pairs(*lists.pairs(outside)[:2]))
    filled = lists.filled
    lists.fair_scores[filled] = model.reranker.fair_scores(
        pool, lists.pairs(), lists.scores[filled]
    )
    return lists, outside


def _sinking(graph: Graph, old: Lists, new: Lists) -> np.ndarray:
    """Mark the lists in which someone who was seen and not taken is to move down, or out."""
    people, others = graph.discounts[:2]
    was, goes = (
        np.cumprod(lists.targets[people] != others[:, None], axis=1).sum(axis=1)
        for lists in (old, new)
    )
    return _holders(graph, graph.discounts, goes > was)


def _holders(graph: Graph, pairs: Edges, marked: np.ndarray) -> np.ndarray:
    return np.bincount(pairs.sources[marked], minlength=graph.n) > 0
