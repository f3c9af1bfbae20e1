"""An experiment's arms in plain words."""

from unbubble.jobs.report.words import cell, counted, interval
from unbubble.jobs.results.experiment import ArmName, Difference, Effect, Experiment, Period

ESTIMAND = (
    "These are the effects of a person's own list, while everyone else keeps theirs. People in "
    "every arm also gain links through others' lists, so switching suggestions or fairness off "
    "for everyone would usually change more."
)
_AGAINST = {
    "suggestions": ("with a list", "without"),
    "fairness": ("with fair lists", "with fairness off"),
}


def describe_experiment(experiment: Experiment) -> list[str]:
    """Return a paragraph on the arms, one on each effect so far, and what the effects mean."""
    total, recent = experiment.total, experiment.recent
    shares: list[tuple[ArmName, float, str]] = [
        ("holdout", experiment.holdout, "no list"),
        ("control", experiment.control, "lists with fairness off"),
    ]
    arms = [
        f"{what} to {share * 100:g}% of recipients "
        f"({counted(experiment.recipients.get(arm), 'person')})"
        for arm, share, what in shares
        if share
    ]
    opening = f"The experiment {'gave' if experiment.ended else 'gives'} {', and '.join(arms)}."
    if total is None or recent is None:
        return [f"{opening} It begins with this run, and the next one compares the arms."]
    opening += f" It began on {total.since:%Y-%m-%d}, {counted(experiment.runs, 'run')} ago."
    if experiment.ended:
        opening += " The shares have changed, so these are its last figures."
    if experiment.sampled:
        opening += " A random part of the larger arms is followed."
    if not total.effects or not total.arms[0].people:
        return [f"{opening} Too few people get the usual lists to compare the others with."]
    effects = [
        f"Effect of {effect.of}: {_links(total, effect)} {_mixing(total, effect)}"
        f"{_latest(latest) * (experiment.runs > 1)}".rstrip()
        for effect, latest in zip(total.effects, recent.effects, strict=True)
    ]
    measured = any(effect.links_per_person.value is not None for effect in total.effects)
    return [opening, *effects, *[ESTIMAND] * measured]


def _links(period: Period, effect: Effect) -> str:
    if effect.links_per_person.value is None:
        return "too little evidence so far, since an arm has too few people or new links."
    ours, theirs = (
        cell(arm.links_per_person.value, _form(effect.links_per_person))
        for arm in period.arms
        if arm.name in ("treated", effect.against)
    )
    treated, other = _AGAINST[effect.of]
    return (
        f"people {treated} have gained {ours} links each, and those {other} {theirs}. "
        f"{_difference(effect.links_per_person)}"
    )


def _mixing(period: Period, effect: Effect) -> str:
    (treated, other), text = _AGAINST[effect.of], ""
    for at, mixing in enumerate(effect.attributes):
        if mixing.cross_share.value is not None:
            ours, theirs = (
                cell(arm.attributes[at].cross_share.value, ".1%")
                for arm in period.arms
                if arm.name in ("treated", effect.against)
            )
            text += (
                f"By {mixing.name}, {ours} of new links join different groups {treated}, and "
                f"{theirs} {other}. {_difference(mixing.cross_share, '+.1%')} "
            )
        elif effect.links_per_person.value is not None:
            text += f"By {mixing.name} there is too little evidence of how mixed they are. "
    return text


def _latest(effect: Effect) -> str:
    if (links := effect.links_per_person).value is None:
        return "Since the last run alone there is too little evidence."
    return f"Since the last run alone, links for each person differ by {_signed(links)}."


def _difference(difference: Difference, form: str | None = None) -> str:
    unclear = ", so there is too little evidence of an effect" * (difference.finding == "unclear")
    return (
        f"The difference is {interval(difference, form) if form else _signed(difference)}{unclear}."
    )


def _signed(links: Difference) -> str:
    return interval(links, f"+{_form(links)}")


def _form(links: Difference) -> str:
    """Choose enough decimals for the interval to show."""
    width = (links.high or 0) - (links.low or 0)
    return ".2f" if width >= 0.1 else ".3f" if width >= 0.01 else ".4f"
