"""The re-rankers, by public name. Each module is imported only when asked for."""

from typing import TYPE_CHECKING

from unbubble.algorithms.registry import build

if TYPE_CHECKING:
    from unbubble.algorithms.fairness.base import Goal, Reranker

RERANKERS = {
    "modred": "modred:Modred",
    "greedy": "greedy:Greedy",
    "equalized-odds": "equalized_odds:EqualizedOdds",
    "off": "base:Reranker",
}


def make_reranker(name: str, goal: "Goal", **parameters: object) -> "Reranker":
    return build(__name__, RERANKERS, name, parameters, goal=goal)
