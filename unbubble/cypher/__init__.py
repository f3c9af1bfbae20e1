"""Every Cypher statement, as a file: the job's own in job/, and the query pack in queries/.

Data always travels as parameters. Labels, types and property names cannot, so a statement marks
their places with {{name}}, and they are spliced in quoted. So are the conditions of `rule`.
"""

import re
from functools import cache
from importlib.resources import files

from unbubble.cypher import rule
from unbubble.cypher.text import any_of, quoted
from unbubble.settings.config import Job

__all__ = ["any_of", "quoted", "statement"]
_PLACE = re.compile(r"\{\{(\w+)\}\}")


def statement(name: str, job: Job | None = None, /, **fragments: str) -> str:
    """Return job/NAME.cypher, with the job's names and any other Cypher fragments in place."""
    places = {**(_names(job) if job else {}), **fragments}
    return _PLACE.sub(lambda place: places[place[1]], _text(name))


def _names(job: Job) -> dict[str, str]:
    return {
        "label": quoted(job.label),
        "key": quoted(job.key),
        "links": any_of(job.relationships),
        "filter": rule.passes_filter(job, "a"),
    }


@cache
def _text(name: str) -> str:
    return (files(__name__) / "job" / f"{name}.cypher").read_text("utf-8")
