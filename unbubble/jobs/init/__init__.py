"""Look at a database and write a starting config for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import tomli_w
from jinja2 import Environment, StrictUndefined

from unbubble.connector.neo4j import catalog
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight import refusals, require_label
from unbubble.errors import UnbubbleError, near_match
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.checks import require_usable
from unbubble.settings.config import Job
from unbubble.settings.declared import Suggesting
from unbubble.settings.kinds import is_spliceable
from unbubble.settings.validation import validated

_PEOPLE = ("person", "user", "member", "people", "account", "profile")
_SENSITIVE = ("gender", "sex", "ethnic", "race", "religio", "leaning", "nationality", "country")
_BARRIERS = ("block", "mute", "banned", "bans", "ignor", "reported", "hid", "unfriend")
_ONE_WAY = ("follow", "subscrib")


@dataclass(frozen=True)
class Draft:
    text: str
    job: Job
    refusals: dict[str, int]
    """The values under `declined`, and how many people hold each."""


def draft(database: Database, label: str | None, protected: str | None) -> Draft:
    """Guess the people, their key, their links and an attribute, and note what else is there."""
    labels, types, _ = catalog.names_in(database)
    if label is not None:
        require_label(label, labels)
    label, among = _people_and_links(database, [label] if label else labels, types)
    barriers = [name for name in among if _resembles(name, _BARRIERS)]
    links = [name for name in among if name not in barriers][:1] or among[:1]
    names = catalog.node_properties(database, label)
    names = [name for name in filter(is_spliceable, names) if not name.startswith("unbubble.")]
    key = _key(database, label, names)
    given = {
        "label": label,
        "key": key,
        "relationships": links,
        "exclude": [name for name in barriers if name not in links],
        "directed": _resembles(links[0], _ONE_WAY),
    }
    others = [name for name in names if name != key]
    if protected is not None and protected not in others:
        raise UnbubbleError(
            f"No {label} has the property {protected!r}. {near_match(protected, others)}"
        )
    jobs = {
        name: validated(Job, given | {"protected": name})
        for name in ([protected] if protected else others)
    }
    values = {name: catalog.distinct_values(database, job, name) for name, job in jobs.items()}
    usable = [name for name, job in jobs.items() if _are_groups(database, job, values[name])]
    usable.sort(key=lambda name: (not _resembles(name, _SENSITIVE), len(values[name])))
    if not (protected := protected or next(iter(usable), None)):
        raise UnbubbleError(f"No property of {label} looks like a set of groups. Pass --protected.")
    job = jobs[protected]
    declined = refusals(values[protected], [])
    text = render(
        job,
        neo4j=database.connection,
        declined=declined,
        other_links=[name for name in among if name not in links + barriers],
        other_attributes=[name for name in usable if name != protected],
    )
    return Draft(text, job, catalog.holders(database, job, protected, declined))


def render(job: Job, **context: Any) -> str:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["toml"] = _toml
    source = (files(__name__) / "config.toml.jinja").read_text("utf-8")
    return templates.from_string(source).render(job=job, default=Suggesting, **context)


def _toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").strip()


def _people_and_links(
    database: Database, labels: list[str], types: list[str]
) -> tuple[str, list[str]]:
    """Return the likeliest label for people, and the types that join its nodes, commonest first."""
    found = []
    for label in labels:
        if counts := catalog.types_between(database, label, types):
            among = sorted(counts, key=counts.__getitem__, reverse=True)
            found.append((_resembles(label, _PEOPLE), sum(counts.values()), label, among))
    if not found:
        raise UnbubbleError(
            "No relationship joins two nodes of one label, so there is no network to work on. "
            "Load the graph first, or check --database and --label."
        )
    return max(found)[2:]


def _key(database: Database, label: str, names: list[str]) -> str:
    indexes = catalog.indexed(database, label)
    if not names:
        raise UnbubbleError(f"{label} nodes have no properties. Give each a unique key.")
    return max(
        names,
        key=lambda name: (
            name in indexes and indexes[name]["isUnique"],
            name.lower().endswith(("id", "key")),
            name in indexes,
            -len(name),
        ),
    )


def _are_groups(database: Database, job: Job, values: list[Any]) -> bool:
    """Tell whether the job's attribute is a set of groups that a run would accept."""
    if len(values) >= catalog.MOST_VALUES or not all(
        isinstance(value, str | int) for value in values
    ):
        return False
    (name,) = job.protected
    counts = catalog.holders(database, job, name, values)
    places = np.repeat(np.arange(len(counts)), np.array(list(counts.values()), int))
    attribute = Attribute.from_distinct(name, list(counts), places, declined=refusals(values, []))
    try:
        require_usable(attribute, mixing=True)
    except UnbubbleError:
        return False
    return True


def _resembles(name: str, stems: Sequence[str]) -> bool:
    """Tell whether a word of the name starts with a stem.

    >>> [_resembles(name, ["block"]) for name in ("HAS_BLOCKED", "hasBlocked", "UNBLOCKED")]
    [True, True, False]
    """
    return any(word.startswith(tuple(stems)) for word in catalog.words_of(name))
