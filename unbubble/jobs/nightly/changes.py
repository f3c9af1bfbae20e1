"""How a run's lists differ from those that stood before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from unbubble.algorithms.lists.standing import Standing
from unbubble.jobs.suggest.suggestions import Suggestions


@dataclass(frozen=True)
class Changes:
    lists: int
    """How many people have a list afterwards."""
    lists_written: int
    """Those that are written, or emptied."""
    lists_changed: int
    """Those that name other people than before. A list may be written for its order or reasons."""
    lists_gained: int
    lists_lost: int
    """People who had no list and get one, and the reverse."""
    suggestions_added: int
    suggestions_removed: int
    suggestions_staying: int

    @classmethod
    def between(cls, standing: Standing, suggestions: Suggestions, written: np.ndarray) -> Self:
        n, new, old = len(written), suggestions.pairs, standing.pairs
        had, has = (np.bincount(pairs.sources, minlength=n) for pairs in (old, new))
        had += standing.gone
        codes = [
            pairs.sources.astype(np.int64) << 32 | pairs.targets
            for pairs in (x.take(written[x.sources]) for x in (old, new))
        ]
        staying = np.where(written, np.bincount(np.intersect1d(*codes) >> 32, minlength=n), has)
        counts = (
            *(has > 0, written, (staying < has) | (staying < had)),
            *((had == 0) & (has > 0), (had > 0) & (has == 0)),
            *(has - staying, had - staying, staying),
        )
        return cls(*(int(each.sum()) for each in counts))

    def lines(self) -> list[str]:
        lines = [
            f"Lists: {self.lists:,}. Written anew: {self.lists_written:,}. Naming other "
            f"people than before: {self.lists_changed:,}.",
            f"Suggestions that stay: {self.suggestions_staying:,}. New: "
            f"{self.suggestions_added:,}. Removed: {self.suggestions_removed:,}.",
        ]
        if self.lists_gained or self.lists_lost:
            lines.append(
                f"People who had no list and get one: {self.lists_gained:,}. People who lose "
                f"theirs: {self.lists_lost:,}."
            )
        return lines
