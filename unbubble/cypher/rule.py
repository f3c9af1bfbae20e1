"""The one rule for which pairs a job allows, as Cypher conditions on the variables given.

`graph/rules.py` is the same rule for arrays, and a test holds the two to each other. The conditions
take no parameters, so they fit the job's statements and an application's alike. Those that test
people are null where a property is missing.
"""

from unbubble.cypher.expressions import passes, value
from unbubble.cypher.text import any_of, literal, quoted
from unbubble.settings.config import Job

TRUE = ("true", "t", "yes", "y", "1", "1.0")
"""How people store true, as text in lower case."""


def allowed(job: Job, a: str, b: str) -> str:
    """Test that `b` may be suggested to `a`."""
    return _all(eligible(job, a, b), *map(_none, _obstacles(job, a, b)))


def eligible(job: Job, a: str, b: str) -> str:
    """Test the two people themselves, whatever lies between them."""
    return _all(receives(job, a), shown(job, b), together(job, a, b))


def nameable(job: Job, m: str, a: str, b: str) -> str:
    """Test that `m`, who is linked to both, may be named to `a` as a connection of `b`'s."""
    return _all(eligible(job, a, m), _none(barrier(job, a, m)), _none(barrier(job, b, m)))


def receives(job: Job, person: str) -> str:
    return _all(member(job, person), _is_true(job, job.recipients, person))


def shown(job: Job, person: str) -> str:
    return _all(member(job, person), _is_true(job, job.suggestable, person))


def together(job: Job, a: str, b: str) -> str:
    return f"{partition(job, a)} = {partition(job, b)}" if job.within else "true"


def partition(job: Job, person: str) -> str:
    """List a person's `within` values, each in a list that is empty if it is null or NaN."""
    values = ", ".join(value(job, name, person) for name in job.within)
    return f"[x IN [{values}] | CASE WHEN x = x THEN [x] ELSE [] END]" if values else "[]"


def member(job: Job, person: str) -> str:
    return _all(f"{person}:{quoted(job.label)}", passes_filter(job, person))


def passes_filter(job: Job, person: str) -> str:
    return _all(*(f"{value(job, name, person)} IN {literal(x)}" for name, x in job.filter.items()))


def unbarred(job: Job, a: str, b: str) -> str:
    """Test that nothing but a link lies between two people."""
    return _all(*map(_none, filter(None, (barrier(job, a, b), pending(job, a, b)))))


def ruled_out(job: Job, a: str) -> str:
    """List everyone whom a relationship keeps out of the list of `a`: the cheaper for many."""
    return " + ".join(f"[{pattern} | other]" for pattern in _obstacles(job, a, "other"))


def barrier(job: Job, a: str, b: str, *, outgoing: bool = False) -> str:
    """Match a block or a dismissal.

    A dismissal counts unless it is for another job of the same config, so it outlives a rename.
    """
    types = dict.fromkeys([*job.exclude, "DISMISSED"])
    # A block holds unless its `where` says that it does not.
    tests = [passes(job, types, "bar", if_null=True) or "true"]
    if others := job.origin.other_jobs:
        theirs = f"type(bar) = 'DISMISSED' AND bar.job IN {literal(others)}"
        tests.append(f"NOT coalesce({theirs}, false)")
    pattern = f"({a})-[bar:{any_of(types)}]-{'>' * outgoing}({b})"
    return f"{pattern} WHERE {_all(*tests)}".removesuffix(" WHERE true")


def pending(job: Job, a: str, b: str, *, outgoing: bool = False) -> str | None:
    """Match a relationship of a link's type that fails its `where`, if any type has one."""
    if not (types := [name for name in job.relationships if name in job.where]):
        return None
    pattern = f"({a})-[bar:{any_of(types)}]-{'>' * outgoing}({b})"
    return f"{pattern} WHERE NOT {passes(job, types, 'bar')}"


def _obstacles(job: Job, a: str, b: str) -> list[str]:
    # The first matches pending links too, except those that point at `a` in a directed job.
    patterns = [f"({a})-[:{any_of(job.relationships)}]-{'>' * job.directed}({b})"]
    if job.directed and (incoming := pending(job, b, a, outgoing=True)):
        patterns.append(incoming)
    return [*patterns, barrier(job, a, b)]


def _is_true(job: Job, flag: str | None, person: str) -> str:
    if flag is None:
        return "true"
    return f"toLower(trim(toStringOrNull({value(job, flag, person)}))) IN {literal(TRUE)}"


def _all(*tests: str) -> str:
    return " AND ".join(test for test in tests if test != "true") or "true"


def _none(pattern: str) -> str:
    return f"NOT EXISTS {{ {pattern} }}"
