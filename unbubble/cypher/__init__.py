"""Every Cypher statement, as a file: the job's own in job/, and the query pack in queries/.

Values always travel as parameters. Labels, types and property names cannot, so a statement marks
their places with {{name}}, and they are spliced in quoted.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

from unbubble.config import Job

_PLACE = re.compile(r"\{\{(\w+)\}\}")


def quoted(name: str) -> str:
    """Quote a name that the settings have checked for backslashes and control characters.

    >>> quoted("a`b")
    '`a``b`'
    """
    return "`" + name.replace("`", "``") + "`"


def any_of(types: Iterable[str]) -> str:
    return "|".join(map(quoted, types))


def statement(name: str, job: Job | None = None, /, **fragments: str) -> str:
    """Return job/NAME.cypher, with the job's names and any other Cypher fragments in place."""
    places = {**(_names(job) if job else {}), **fragments}
    return _PLACE.sub(lambda place: places[place[1]], _text(name))


def filter_values(job: Job) -> Mapping[str, object]:
    """Return the parameter that {{filter}} reads."""
    return {"allowed": list(job.filter.values())}


def _names(job: Job) -> dict[str, str]:
    tests = [f"a.{quoted(name)} IN $allowed[{at}]" for at, name in enumerate(job.filter)]
    return {
        "label": quoted(job.label),
        "key": quoted(job.key),
        "links": any_of(job.relationships),
        # Closes a link pattern that starts at the person: `(a)-[:{{links}}]{{onward}}(b)`.
        "onward": "->" if job.directed else "-",
        "barriers": any_of(dict.fromkeys([*job.exclude, "DISMISSED"])),
        "filter": " AND ".join(tests) or "true",
    }


@cache
def _text(name: str) -> str:
    return (files(__name__) / "job" / f"{name}.cypher").read_text("utf-8")
