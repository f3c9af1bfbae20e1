"""What to do about a run: the recommended settings, or where else to turn if none would help."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from unbubble.jobs.report.verdict import would_cross
from unbubble.jobs.report.words import counted, form_of, of_100
from unbubble.jobs.results.summary import AttributeFigures, Price, Summary
from unbubble.jobs.statistics.small_counts import FEWEST_PEOPLE

_MORE_EVIDENCE = "name any shared groups or other contact in `memberships` or `signals`"
_RARE, _MOSTLY_UNSEEN = 0.1, 0.5


class Offer(NamedTuple):
    lead: str
    lines: list[str]
    """The lines of config that differ from this run's."""
    text: str


def config_lines(settings: Mapping[str, Any]) -> list[str]:
    """Write settings as the lines of a job's table.

    >>> config_lines({"fairness": "off", "target_modred": {"home town": 0.5}})
    ['fairness = "off"', 'target_modred = { "home town" = 0.5 }']
    """
    return [f"{name} = {_inline(value)}" for name, value in settings.items()]


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_inline(k)} = {_inline(v)}' for k, v in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)


def price_list(summary: Summary) -> list[Price]:
    """Return the rows, unless too few links were accepted to tell what any of them buys."""
    return summary.prices * any(figures.q_accepted is not None for figures in summary.attributes)


def offers(summary: Summary) -> Iterator[Offer]:
    """Yield the recommended row of the price list, and a dearer one that mixes more."""
    if not (prices := price_list(summary)):
        return
    best = next(at for at, price in enumerate(prices) if price.recommended)
    current = next(at for at, price in enumerate(prices) if price.current)
    if best == current:
        yield Offer("Recommended: keep these settings", [], "")
    else:
        lead = "Recommended: spend " + (
            "less, as the rest buys little" if best < current else "more"
        )
        yield _offer(lead, summary, prices[best], prices[current])
    dearer = prices[max(best, current) + 1 :]
    if sure := [price for price in dearer if _gains(price, prices[best], surely=True)]:
        yield _offer("For more mixing", summary, sure[0], prices[current])
    elif dearer and _gains(dearer[-1], prices[best], surely=False):
        yield _offer("The dearest row is no sure gain", summary, dearer[-1], prices[current])


def _gains(price: Price, over: Price, *, surely: bool) -> bool:
    return any(
        ((a.gained.low if surely else a.gained.value) or 0) > max(b.gained.value or 0, 0)
        for a, b in zip(price.attributes, over.attributes, strict=True)
    )


def _offer(lead: str, summary: Summary, price: Price, current: Price) -> Offer:
    several, loss = len(summary.attributes) > 1, price.accuracy_loss.value or 0
    sentences = [
        would_cross(figures, bought.crossing)
        + f" by {figures.name}" * (several and not figures.numeric)
        for figures, bought in zip(summary.attributes, price.attributes, strict=True)
        if bought.crossing.value is not None and bought.bound not in ("no evidence", "poor value")
    ]
    amount = f"{of_100(loss, form_of([loss]))} of every 100" if loss > 0 else "no"
    changes = {k: value for k, value in price.settings.items() if current.settings.get(k) != value}
    text = ". ".join([*sentences, f"That would cost {amount} accepted suggestions."])
    return Offer(lead, config_lines(changes), text)


def dead_end(summary: Summary, figures: AttributeFigures) -> str:
    """Say why no setting buys mixing, and what might. Empty where some setting does."""
    found = figures.cross_hits
    if not found.hits or figures.q_accepted is None or not _buys_nothing(summary, figures):
        return ""
    ceiling = found.ceiling or 0
    if ceiling < _RARE * found.hits:
        return (
            "People here seldom link across groups, whatever they are shown. Beside "
            f"{counted(found.hits, 'hit')}, a ranking that knew the future would find "
            f"{counted(found.ceiling, 'hit')} between groups. The application must first give them "
            f"occasion to meet; then {_MORE_EVIDENCE}."
        )
    text = "Links do form between groups, but the graph gives little sign of which."
    if (found.candidate_ceiling or 0) < _MOSTLY_UNSEEN * ceiling:
        text += " Most of them were not even among the candidates."
    text += f" To give the predictor more to go by, {_MORE_EVIDENCE}."
    if (found.candidate_ceiling or 0) > 2 * (found.fair or FEWEST_PEOPLE):
        text += (
            f" If profiles show {figures.name} anyway, see that `public` names it: hiding it "
            "blunts the re-ranking."
        )
    return text


def _buys_nothing(summary: Summary, figures: AttributeFigures) -> bool:
    """Say whether tuning found so, or stopped short with no row that surely gains."""
    if figures.bound not in ("accuracy budget", "no room") or not summary.prices:
        return figures.bound == "poor value"
    plain = figures.plain_accepted_modred.value or 0
    return not any(
        (bought.gained.low or 0) > 0 or (bought.accepted_modred.low or plain) > plain
        for price in summary.prices
        for bought in price.attributes
        if bought.name == figures.name
    )
