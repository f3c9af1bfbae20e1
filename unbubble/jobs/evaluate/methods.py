"""The methods that an evaluation compares, and the sharing of one fit between them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Self, cast

from unbubble.algorithms.holdout.splits import TrainingSet
from unbubble.algorithms.lists.candidates import Candidates, Quota
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import LinkPredictor, Scorer
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.settings import Settings

# Settings that a post-processor's label may carry, beside its own options.
_GOALS = ("target_modred", "max_accuracy_loss", "max_exposure")


def with_method(settings: Settings, stage: str, label: str) -> Settings:
    """Set `predictor` or `fairness` from a label such as "greedy:share=0.1,rescore=true".

    The method that the settings already name keeps its options.
    """
    name, _, rest = label.partition(":")
    parts = [part.partition("=") for part in rest.split(",") if part]
    if not all(equals for _, equals, _ in parts):
        raise UnbubbleError(f"Cannot read {label!r}. Write it as METHOD:NAME=VALUE,NAME=VALUE.")
    options = {key.strip().replace("-", "_"): value.strip() for key, _, value in parts}
    goals = {key: options.pop(key) for key in _GOALS if key in options and stage == "fairness"}
    own = name.strip().lower() == getattr(settings, stage)
    kept = getattr(settings, f"{stage}_options") if own else {}
    return settings.changed({stage: name, f"{stage}_options": kept | options, **goals})


def remembering() -> Callable[..., LinkPredictor]:
    """Return a maker whose predictors work only once. It serves one set of links.

    Runs that share it may protect different attributes, unless the predictor is FLIP.
    """

    @cache
    def make(name: str, seed: int, **options: object) -> LinkPredictor:
        return cast(LinkPredictor, _RememberedPredictor(make_predictor(name, seed, **options)))

    return make


class _Remembered:
    def __init__(self, inner: Any):
        self._inner = inner
        self._results: dict[object, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def _once(self, key: object, work: Callable[[], Any]) -> Any:
        if key not in self._results:
            self._results[key] = work()
        return self._results[key]


class _RememberedPredictor(_Remembered):
    def fit(self, graph: Graph) -> Scorer:
        return self._once("fit", lambda: _RememberedScorer(self._inner.fit(graph))).on(graph)

    def rehearse(self, training_sets: Sequence[TrainingSet]) -> tuple[Any, Iterator[Scorer]]:
        def work() -> tuple[_RememberedPredictor, list[_RememberedScorer]]:
            trained, scorers = self._inner.rehearse(training_sets)
            return _RememberedPredictor(trained), list(map(_RememberedScorer, scorers))

        trained, scorers = self._once("rehearse", work)
        return trained, (s.on(t.graph) for s, t in zip(scorers, training_sets, strict=True))


class _RememberedScorer(_Remembered):
    def on(self, graph: Graph) -> Self:
        """Take on the protected values of the run in hand."""
        self.graph = graph
        return self

    def candidates(self, quota: Quota) -> Candidates:
        key = (quota.best, quota.outside, quota.strata.tobytes(), quota.seen.tobytes())
        kept = self._once(key, lambda: self._inner.candidates(quota))
        # A run calibrates its candidates in place.
        return Candidates(*(table.copy() for table in kept))
