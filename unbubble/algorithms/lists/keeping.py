"""Choose the standing lists that are worth rewriting.

A list's value is the sum of its fair scores by today's graph, with the top weighing twice the foot.
Its shortfall is how much more a new list would be worth. Two bounds keep changes from piling up:

    no list falls short by more than a quarter of the new one's value
    all lists together fall short by no more than 0.4%, or 0.1% where links have times

With times, few lists hold most of the value, so the tighter bound costs few writes.

The lists that fall shortest go first. Those that are rewritten share what room the kept ones leave
under the cap, so one person's new list never pushes anyone out of another's. The result meets both
bounds, so choosing again on the same graph changes nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.pool import Lists
from unbubble.algorithms.lists.ranking import Ranked

# Once over the bound, go this far under it, so that the next small change does not pass it again.
_AIM = 0.9
_MOST_ROUNDS = 6


class Bounds(NamedTuple):
    """The shares of their value by which lists may fall short."""

    one: float
    together: float


USUAL, WITH_TIME, NONE = Bounds(0.25, 0.004), Bounds(0.25, 0.001), Bounds(1, 1)


def value(lists: Lists) -> np.ndarray:
    weights = np.linspace(1, 0.5, lists.targets.shape[1])
    return np.where(lists.filled, lists.fair_scores, 0) @ weights


def choose(
    standing: Lists,
    new: Ranked,
    due: np.ndarray,
    cap: int,
    beside: Callable[[np.ndarray], Ranked],
    bounds: Bounds,
) -> tuple[np.ndarray, Ranked]:
    """Return whose lists are kept, and the lists of the others.

    Those who are `due` cannot keep theirs. `beside(kept)` ranks the others under the cap.
    """
    ideal, worth = value(new.lists), value(standing)
    shorter = standing.filled.sum(axis=1) < new.lists.filled.sum(axis=1)
    kept = ~(due | shorter | (worth < (1 - bounds.one) * ideal))
    differs = (standing.targets != new.lists.targets).any(axis=1)
    room, reached = np.maximum(cap, _exposure(new.lists.targets)), ideal
    allowance = ideal.sum() * bounds.together
    for turn in range(_MOST_ROUNDS):
        # A list that is worth more than the new one holds someone whom the cap gives to another.
        shortfall = abs(ideal - worth) if turn > 1 else ideal - worth
        if (total := (ideal - np.where(kept, worth, reached)).sum()) > allowance:
            kept &= ~_shortest(shortfall * kept, total - _AIM * allowance)
        ranked = beside(kept) if cap and (kept & differs).any() else new
        reached = np.where(kept, ideal, value(ranked.lists))
        crowded = _crowded(standing, ranked.lists, new.lists, kept, room) if cap else False
        if not np.any(crowded) and (ideal - np.where(kept, worth, reached)).sum() <= allowance:
            return kept, ranked
        kept &= np.logical_not(crowded)
    return kept & ~differs, new


def _shortest(shortfall: np.ndarray, wanted: float) -> np.ndarray:
    """Mark the fewest lists whose rewriting gains this much."""
    falling = np.sort(shortfall[shortfall > 0])[::-1]
    needed = np.searchsorted(np.cumsum(falling), wanted)
    return shortfall > (falling[needed + 1] if needed + 1 < len(falling) else 0)


def _exposure(targets: np.ndarray) -> np.ndarray:
    return np.bincount(targets[targets != NOBODY], minlength=len(targets))


def _crowded(
    standing: Lists, others: Lists, new: Lists, kept: np.ndarray, room: np.ndarray
) -> np.ndarray:
    """Mark the kept lists that name someone who is over the cap, where the new list would not."""
    over = _exposure(np.where(kept[:, None], standing.targets, others.targets)) > room
    people, places = np.nonzero(over[standing.targets] & standing.filled & kept[:, None])
    stays = (new.targets[people] == standing.targets[people, places, None]).any(axis=1)
    return np.bincount(people[~stays], minlength=len(kept)) > 0
