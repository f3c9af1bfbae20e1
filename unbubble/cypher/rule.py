"""The one rule for which pairs a job allows, as Cypher conditions on the variables given.

The conditions take no parameters, so they fit the job's statements and an application's alike.
"""

from unbubble.cypher.text import any_of, literal, quoted
from unbubble.settings.config import Job


def allowed(job: Job, a: str, b: str, known: str | None = None) -> str:
    """Test that `b` may be suggested to `a`.

    `known` names a variable that holds `ruled_out(job, a)`, which is the cheaper for many `b`.
    """
    if known:
        return f"{eligible(job, a, b)} AND NOT {b} IN {known}"
    return f"{eligible(job, a, b)} AND {_none(_link(job, a, b))} AND {unbarred(job, a, b)}"


def nameable(job: Job, m: str, a: str, b: str) -> str:
    """Test that `m` may be named to `a` as a connection of `b`'s."""
    return f"{eligible(job, a, m)} AND {unbarred(job, a, m)} AND {unbarred(job, b, m)}"


def eligible(job: Job, a: str, b: str) -> str:
    """Test the two people themselves. This is null where a property is missing."""
    return f"{member(job, a)} AND {member(job, b)}"


def member(job: Job, person: str) -> str:
    label = f"{person}:{quoted(job.label)}"
    return f"{label} AND {passes_filter(job, person)}" if job.filter else label


def passes_filter(job: Job, person: str) -> str:
    tests = (f"{person}.{quoted(name)} IN {literal(values)}" for name, values in job.filter.items())
    return " AND ".join(tests) or "true"


def unbarred(job: Job, a: str, b: str) -> str:
    return _none(barrier(job, a, b))


def ruled_out(job: Job, a: str) -> str:
    """List everyone whom a link or a barrier keeps out of the list of `a`."""
    return f"[{_link(job, a, 'other')} | other] + [{barrier(job, a, 'other')} | other]"


def barrier(job: Job, a: str, b: str, *, outgoing: bool = False) -> str:
    """Match a block or a dismissal.

    A dismissal counts unless it is for another job of the same config, so it outlives a rename.
    """
    types = any_of(dict.fromkeys([*job.exclude, "DISMISSED"]))
    pattern = f"({a})-[bar:{types}]-{'>' * outgoing}({b})"
    if not (others := job.origin.other_jobs):
        return pattern
    theirs = f"type(bar) = 'DISMISSED' AND bar.job IN {literal(others)}"
    return f"{pattern} WHERE NOT coalesce({theirs}, false)"


def _link(job: Job, a: str, b: str) -> str:
    return f"({a})-[:{any_of(job.relationships)}]-{'>' * job.directed}({b})"


def _none(pattern: str) -> str:
    return f"NOT EXISTS {{ {pattern} }}"
