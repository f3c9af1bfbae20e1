"""What the recognisers work on, and what they find."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from unbubble.jobs.init.names import words
from unbubble.settings.kinds import Scalar

FEW_VALUES = 20


@dataclass(frozen=True, eq=False)
class Column:
    """Something that can be read of each person `p`, or of each link `r`."""

    name: str
    expression: str
    values: list[Any] = field(repr=False)
    """One for each row of the sample, with None where it is missing."""
    rare: list[Any] = field(default_factory=list, repr=False)
    """Some values from outside the sample, when it has none."""
    source: Literal["property", "label", "node", "item"] = "property"
    """A label, and an item of a list, are true or false for everyone."""

    @property
    def words(self) -> frozenset[str]:
        return words(self.name)

    @cached_property
    def seen(self) -> list[Any]:
        return [value for value in self.values if value is not None] + self.rare

    @cached_property
    def counts(self) -> Counter[Scalar]:
        """How often each value occurs. Empty unless all are text, whole numbers or booleans."""
        plain = all(
            isinstance(value, str | int) or (isinstance(value, float) and value.is_integer())
            for value in self.seen
        )
        return Counter(self.seen if plain else ())

    @property
    def has_few_values(self) -> bool:
        return 0 < len(self.counts) <= FEW_VALUES

    @property
    def holds_lists(self) -> bool:
        return any(isinstance(value, list) for value in self.seen)

    @property
    def coverage(self) -> float:
        return (len(self.seen) - len(self.rare)) / max(len(self.values), 1)


@dataclass(frozen=True)
class Rule:
    """A guess that is switched on."""

    column: Column
    expression: str
    """What a pair must agree on, or the condition that a person or a link must meet."""
    note: str = ""


@dataclass(frozen=True)
class Question:
    """What could not be decided, and how to settle it."""

    column: Column | None
    text: str


Finding = Rule | Question
