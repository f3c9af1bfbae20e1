"""Tell where fairness buys next to nothing, so that no accuracy is spent on it.

An attribute is poor value if giving up a tenth of the hits for it alone would neither reach its
target, nor make one more accepted link in a hundred join different groups. Where Q is under 0.1,
as a small minority's is, less will do: a tenth of the way to chance, which is Q / 10.

It counts links between groups, since Q also falls when one group just gets fewer links.
The budget plays no part, so a larger one never buys less than a smaller one.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

JUDGED_AT, _LEAST_CROSSING = 0.1, 0.01


class Offer(NamedTuple):
    """What the links are like at one lambda."""

    hits: float
    crossing: float
    """The share that join different groups."""
    segregation: float
    reaches_target: bool


def steps(strongest: float) -> Iterator[float]:
    """Yield the lambdas that tuning walks through, from 0."""
    yield (strength := 0.0)
    while strength < strongest:
        yield (strength := min(step_from(strength), strongest))


def step_from(strength: Any) -> Any:
    """Return the next lambda. It takes arrays too."""
    return strength * 1.3 + 0.2


def is_poor(offers: Iterable[Offer]) -> bool:
    """Judge ever stronger offers against the first. It takes no more of them than it must.

    >>> is_poor([Offer(800, 0.003, 0.49, False), Offer(710, 0.008, 0.485, False)])
    True
    >>> is_poor([Offer(800, 0.003, 0.01, False), Offer(710, 0.008, 0.005, False)])
    False
    """
    start, loss, worth = next(offers := iter(offers)), 0.0, 0.0
    rate = max(min(_LEAST_CROSSING / JUDGED_AT, start.segregation), 1e-9)
    for offer in offers:
        loss = 1 - offer.hits / max(start.hits, 1e-9)
        # The loss that the gain would justify.
        worth = (offer.crossing - start.crossing) / rate
        if offer.reaches_target or worth >= max(loss, JUDGED_AT):
            return False
        if loss >= JUDGED_AT:
            break
    return bool(worth < loss)
