"""What a simulation found."""

from unbubble.jobs.results.summary import Figure, Frozen


class Round(Frozen):
    round: int
    accepted: int
    """The new links so far."""
    modularity: dict[str, Figure]
    """Q, or r, for each protected attribute."""
    cross_share: dict[str, Figure]
    """For each, the share of the new links that join different groups, or quartiles."""


class Scenario(Frozen):
    cross_acceptance: float
    adamic_adar: list[Round]
    unbubble: list[Round]


class RotationEffect(Frozen):
    """Unbubble in the first scenario, where a suggestion that is ignored may be made again."""

    fatigue: float
    statement: str
    """The model of fatigue in words."""
    off: list[Round]
    on: list[Round]
    discount: float
    """The one in force at the end."""
    learned: bool


class Simulation(Frozen):
    acceptance: str
    statement: str
    """The acceptance model in words."""
    predictor: str
    fairness: str
    numeric: list[str]
    scenarios: list[Scenario]
    rotation: RotationEffect
