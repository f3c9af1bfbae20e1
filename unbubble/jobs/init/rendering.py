"""Write a job as config.toml, with what was left for its reader to choose."""

from dataclasses import dataclass, field
from importlib.resources import files

import tomli_w
from jinja2 import Environment, StrictUndefined

from unbubble.settings.config import Connection, Job
from unbubble.settings.declared import Suggesting


@dataclass(frozen=True)
class Remarks:
    undecided: list[str] = field(default_factory=list)
    offers: dict[str, list[str]] = field(default_factory=dict)
    """Settings that are written as comments."""
    computed: dict[str, str] = field(default_factory=dict)
    """Attributes that could be protected, and are no property."""
    other_attributes: list[str] = field(default_factory=list)


def render(job: Job, neo4j: Connection, remarks: Remarks) -> str:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters |= {"toml": _toml, "key": _key}
    source = (files("unbubble.jobs.init") / "config.toml.jinja").read_text("utf-8")
    return templates.from_string(source).render(
        job=job, neo4j=neo4j, default=Suggesting, **vars(remarks)
    )


def _toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").strip()


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")
