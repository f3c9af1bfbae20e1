"""What scoring given pairs found, in aggregate."""

from unbubble.jobs.results.summary import Figure, Frozen


class PairFigures(Frozen):
    """Segregation by one protected attribute, on declared values."""

    name: str
    numeric: bool = False
    cross_today: Figure = None
    cross_plain: Figure = None
    cross_predicted: Figure = None
    """The share that join different groups, or quartiles: of the graph's links, and of those
    predicted without fairness and with it."""
    q_ref: Figure
    """An estimate, since the true links are not known. So is `modred`."""
    q_pred: Figure
    modred: Figure
    strength: Figure
    bound: str | None


class ScoreSummary(Frozen):
    pairs: int
    predicted: int
    predictor: str
    fairness: str
    accuracy_loss: Figure
    """The share of expected hits that fairness gave up."""
    attributes: list[PairFigures]
    notes: list[str]
