"""What an audit found, in aggregate. A figure is None where it is not defined or is suppressed."""

from unbubble.jobs.results.summary import Estimate, Figure, Frozen

Matrix = list[list[Figure]]
"""Of the pairs that start in each group (rows), the share that end in each (columns)."""


class LinkChances(Frozen):
    link: Figure
    same: Figure
    cross: Figure


class GroupMixing(Frozen):
    name: str
    people: int
    share: Figure
    homophily: Figure
    monophily: Figure
    reading: str


class Gap(Frozen):
    difference: Figure
    ratio: Figure


class PairKind(Frozen):
    """The share suggested: of such pairs not yet linked, of those that formed, and of the rest."""

    name: str
    suggested: Figure
    true_positive: Figure
    false_positive: Figure


class Parity(Frozen):
    kinds: list[PairKind]
    demographic_parity: Gap
    equal_opportunity: Gap
    equalized_odds: Gap


class Reach(Frozen):
    name: str
    people: int
    exposure: Estimate
    recall: Estimate


class Effect(Frozen):
    """What the suggestions do by one attribute. Some figures need the links that later formed."""

    cross_suggested: Figure
    cross_accepted: Figure
    """As `AttributeAudit.cross_share`, of the suggested pairs and of those that became links."""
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


class AttributeAudit(Frozen):
    name: str
    numeric: bool
    declared: int
    declined: int | None
    cross_share: Figure
    """The share of links that join different groups, or for a number different quartiles."""
    cross_by_chance: Figure
    """What links that ignored the groups would give. None for a number."""
    modularity: Figure
    """Q, or the assortativity coefficient r if the attribute is numeric."""
    differs_from_chance: bool
    """False when it cannot be told from 0. Every modred is then None."""
    homophily: LinkChances
    groups: list[GroupMixing]
    cells: list[str]
    """The rows and columns of each mixing matrix."""
    mixing: Matrix
    suggestions: Effect | None


class SuggestionCounts(Frozen):
    audited: int
    left_out: int
    """Rows that repeat another, or that suggest someone to themselves or to a person they know."""
    forbidden: int | None = None
    """Those that `within`, `suggestable` or `recipients` rule out. None without such rules."""
    formed: int | None
    accepted: int | None
    recall: Estimate


class Audit(Frozen):
    modularity: Figure
    """That of the first attribute."""
    people: int
    links: int
    directed: bool
    suggestions: SuggestionCounts | None
    attributes: list[AttributeAudit]
