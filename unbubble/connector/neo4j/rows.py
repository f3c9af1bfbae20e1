"""Relationships as each person lists them, gathered into pairs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import numpy as np

from unbubble.connector.neo4j.link_values import link_numbers, link_value
from unbubble.graph import Edges

Numbering = dict[Any, int]


@dataclass
class Rows:
    """One kind of relationship: how to list a person's own, and the pages read so far."""

    pattern: str
    end: str
    """What identifies the other end, `b`."""
    numbers: Numbering
    weight: str | None = None
    time: str | None = None
    pages: list[Edges] = field(default_factory=list)

    def cypher(self) -> str:
        return f"[{self.pattern} | {self.entry()}]"

    def entry(self) -> str:
        if not (self.weight or self.time):
            return self.end
        weight = link_value(self.weight) if self.weight else "null"
        time = link_value(self.time, dates=True) if self.time else "null"
        return f"[{self.end}, {weight}, {time}]"

    def add(self, people: np.ndarray, rows: Sequence[list[Any]]) -> None:
        ends, weights, times = list(chain.from_iterable(rows)), None, None
        if self.weight:
            weights = link_numbers([end[1] for end in ends], self.weight)
        if self.time:
            times = link_numbers([end[2] for end in ends], self.time, dates=True)
        targets = numbered(self.numbers, [x[0] for x in ends] if self.weight or self.time else ends)
        self.pages.append(Edges(np.repeat(people, list(map(len, rows))), targets, weights, times))


def numbering() -> Numbering:
    return defaultdict(count().__next__)


def numbered(numbers: Numbering, keys: Sequence[Any]) -> np.ndarray:
    # A link may end at someone outside the filter, whose key can be anything. Python would take
    # 3.0 and true for the keys 3 and 1, and cannot look up a list.
    if not set(map(type, keys)) <= {int, str}:
        keys = [key if type(key) in (int, str) else None for key in keys]
    return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys))
