"""An explanation in plain words."""

from typing import Any

from unbubble.jobs.explain.discretion import shows_scores
from unbubble.jobs.report.words import counted
from unbubble.jobs.results.explanation import Cause, Evidence, Explanation
from unbubble.settings import Settings

_CAUSES: dict[Cause, str] = {
    "no_such_person": "there is no such person as {who}. Check the key.",
    "same_person": "they are the same person.",
    "filter": "the job's `filter` on {names} leaves {who} out altogether.",
    "recipients": "{a} gets no list, since {names} (`recipients`) is not true for them.",
    "suggestable": "{b} is in no list, since {names} (`suggestable`) is not true for them.",
    "within": "a pair must agree on {names} (`within`), and these two do not.",
    "linked": "they are already linked{by}.",
    "pending": "a link between them is pending: it is of type {names}, and fails its `where`.",
    "blocked": "the pair is excluded{by}.",
    "dismissed": "the suggestion was dismissed, by one of the two.",
    "holdout": "{a} is in the experiment's holdout, and gets no list.",
    "withheld": (
        "either a rule on {names} (in `filter`, `recipients`, `suggestable` or `within`) or the "
        "ranking kept them out. Which it was is withheld, since that rule draws on a protected "
        "attribute."
    ),
    "no_model": (
        "no rule keeps them out, and this version has stored no model that could say more. "
        "Run the job."
    ),
    "settings_changed": (
        "no rule keeps them out today, but the lists are older than a change of the settings. "
        "The next run rewrites them."
    ),
    "cap": "{b} scores well enough, but has reached the cap of {cap} lists (`max_exposure`).",
    "rotation": "{a} was shown {b} and did not take it up, so rotation has let {b} sink for now.",
    "not_a_candidate": (
        "{b} is not a candidate. Nothing rules them out, but the model finds too little that "
        "connects the two."
    ),
    "too_low": "{b} is a candidate, but ranks too low for a list of {k}.",
    "outdated": (
        "a list made now would name {b}. What stands is older than the change, or else {b} is on "
        "its very edge. A run rewrites a list when that gains enough; the query `refresh` or "
        "`run --full` does so at once."
    ),
}


def explained(settings: Settings, **facts: Any) -> Explanation:
    """Return the facts that the settings allow to be shown, with their words."""
    if not shows_scores(settings):
        facts |= {"score": None, "rank_before": None}
    found = Explanation(**facts)
    return found.model_copy(update={"lines": _lines(found, settings)})


def _lines(x: Explanation, settings: Settings) -> list[str]:
    # A key could hold codes that a terminal would obey.
    a, b = repr(x.id), repr(x.other)
    if x.listed:
        lines = [f'{b} is number {x.rank} in the list of {a}, with the reason "{x.reason}".']
    else:
        names = " and ".join(map(repr, x.names))
        words = {"names": names, "by": f" by {names}" * bool(names), "k": settings.top_k}
        why = _CAUSES[x.cause].format(a=a, b=b, who=a if x.about == "id" else b, cap=x.cap, **words)
        lines = [f"{b} is not in the list of {a}: {why}"]
        if x.stored:
            lines.append(
                "The stored list still names them. The application's queries leave them out, and "
                "the next run removes them."
            )
    if x.evidence:
        lines.append(_evidence(x.evidence, a, b, bool(getattr(settings, "signals", ()))))
    lines += _ranks(x, settings, b)
    if x.arm == "control":
        lines.append(f"{a} is in the experiment's control arm, and gets a list with fairness off.")
    if x.run:
        writer = "a refresh" if x.refreshed else f"run {x.run}"
        when = f" ({x.written_at:%Y-%m-%d %H:%M} UTC)" if x.written_at else ""
        lines.append(f"The list has {counted(x.list_size, 'person')}, from {writer}{when}.")
    elif x.list_size == 0:
        lines.append(f"{a} has no list at present.")
    return lines


def _evidence(evidence: Evidence, a: str, b: str, signals: bool) -> str:
    shared = [f"{count:,} of {name!r}" for name, count in evidence.memberships.items() if count]
    text = f"Today they have {counted(evidence.mutual, 'mutual connection')}"
    text += f", and share {' and '.join(shared)}." if shared else "."
    text += f" {b} follows {a}." * evidence.follows
    return text + " The model also weighs signals, which are never shown." * signals


def _ranks(x: Explanation, settings: Settings, b: str) -> list[str]:
    if x.rank_before is None or x.score is None:
        withheld = x.cause in ("listed", "too_low") and not shows_scores(settings)
        return [
            "The score and the rank before fairness are withheld, as they are in storage."
        ] * withheld
    place = f"before re-ranking {b} is number {x.rank_before}"
    text = f"The model puts the chance of this link at {x.score * 100:.2g}%, and {place}."
    moved = x.rank_before != x.rank if x.listed else x.rank_before <= settings.top_k
    if not moved:
        return [text]
    way = "up" if x.rank and x.rank < x.rank_before else "down"
    text += f" Re-ranking moved them {way}{f' to {x.rank}' * x.listed}."
    if settings.fairness != "off" and x.arm != "control":
        text += " Such moves hint at people's groups, so do not pass them on."
    return [text]
