"""A job's `computed` and `where`, which are the operator's own Cypher, inside our statements."""

from collections.abc import Iterable

from unbubble.cypher.text import any_of, literal, quoted
from unbubble.cypher.variables import bound
from unbubble.settings.config import Job


def value(job: Job, name: str, person: str) -> str:
    """Read a property of a person, whether stored or computed."""
    if name in job.computed:
        return bound(job.computed[name], "p", person)
    return f"{person}.{quoted(name)}"


def passes(job: Job, types: Iterable[str], link: str, *, if_null: bool = False) -> str | None:
    """Test a relationship, of one of the types, by its type's `where`. None if none has any."""
    types = list(dict.fromkeys(types))
    tests = {name: bound(job.where[name], "r", link) for name in types if name in job.where}
    if not tests:
        return None
    if len(types) == 1:
        return f"coalesce({tests[types[0]]}, {literal(if_null)})"
    cases = " ".join(f"WHEN {literal(name)} THEN {test}" for name, test in tests.items())
    return f"coalesce(CASE type({link}) {cases} ELSE true END, {literal(if_null)})"


def relationship(job: Job, types: list[str], link: str) -> str:
    """Write the part of a pattern that matches those of some types that pass their `where`."""
    test = passes(job, types, link)
    return f"[{link}:{any_of(types)}{f' WHERE {test}' if test else ''}]"
