"""What an audit found, in aggregate. A figure is None where it is not defined or is suppressed."""

from pydantic import BaseModel, ConfigDict

from unbubble.jobs.summary import Estimate, Figure

Matrix = list[list[Figure]]
"""Of the pairs that start in each cell (rows), the share that end in each (columns)."""


class _Finding(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class LinkChances(_Finding):
    link: Figure
    same: Figure
    cross: Figure


class GroupMixing(_Finding):
    name: str
    people: int
    share: Figure
    homophily: Figure
    monophily: Figure
    reading: str


class Gap(_Finding):
    difference: Figure
    ratio: Figure


class PairKind(_Finding):
    """The share suggested: of such pairs not yet linked, of those that formed, and of the rest."""

    name: str
    suggested: Figure
    true_positive: Figure
    false_positive: Figure


class Parity(_Finding):
    kinds: list[PairKind]
    demographic_parity: Gap
    equal_opportunity: Gap
    equalized_odds: Gap


class Reach(_Finding):
    name: str
    people: int
    exposure: Estimate
    recall: Estimate


class Effect(_Finding):
    """What the suggestions do by one attribute. Some figures need the links that later formed."""

    q_before: Figure
    q_after: Figure
    modred: Figure
    q_suggested: Figure
    q_accepted: Figure
    accepted_modred: Estimate
    groups: list[Reach]
    mixing: Matrix
    mixed_pairs: Parity
    subgroup_pairs: Parity


class AttributeAudit(_Finding):
    name: str
    numeric: bool
    declared: int
    declined: int | None
    modularity: Figure
    """Q, or the assortativity coefficient r if the attribute is numeric."""
    homophily: LinkChances
    groups: list[GroupMixing]
    cells: list[str]
    """The rows and columns of each mixing matrix."""
    mixing: Matrix
    suggestions: Effect | None


class Offered(_Finding):
    audited: int
    left_out: int
    """Rows that repeat another, or that suggest someone to themselves or to a person they know."""
    formed: int | None
    accepted: int | None
    recall: Estimate


class Audit(_Finding):
    modularity: Figure
    """That of the first attribute."""
    people: int
    links: int
    directed: bool
    suggestions: Offered | None
    attributes: list[AttributeAudit]
