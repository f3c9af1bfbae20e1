"""What a simulation found."""

from unbubble.jobs.results.summary import Figure, Frozen


class Round(Frozen):
    round: int
    accepted: int
    """The new links so far."""
    modularity: dict[str, Figure]
    """Q, or r, for each protected attribute."""


class Scenario(Frozen):
    cross_acceptance: float
    adamic_adar: list[Round]
    unbubble: list[Round]


class Simulation(Frozen):
    acceptance: str
    statement: str
    """The acceptance model in words."""
    predictor: str
    fairness: str
    numeric: list[str]
    scenarios: list[Scenario]
