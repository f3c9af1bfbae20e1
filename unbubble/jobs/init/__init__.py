"""Look at a database and write a config for it that is safe as it stands."""

from dataclasses import dataclass

from unbubble.connector.neo4j import catalog
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight import require_label
from unbubble.errors import UnbubbleError, near_match
from unbubble.jobs.init import attributes, names, relationships
from unbubble.jobs.init.people import recognize
from unbubble.jobs.init.plan import Plan
from unbubble.jobs.init.rendering import render
from unbubble.jobs.init.sampling import Sample
from unbubble.settings.config import Job
from unbubble.settings.validation import validated


@dataclass(frozen=True)
class Draft:
    text: str
    job: Job
    guesses: list[str]
    """A sentence for each, with the number of people that it affects."""
    undecided: list[str]
    """The questions that the config is refused for, until someone has settled them."""


def draft(database: Database, label: str | None, protected: str | None) -> Draft:
    """Guess who the people are, what links them, and every rule that protects them."""
    known = catalog.names_in(database)
    if label is not None:
        require_label(label, known.labels)
    label, between = _people(database, [label] if label else known.labels, known.types)
    sample = Sample(database, label, known)
    own = sample.own_columns()
    properties = [column for column in own if column.source == "property"]
    key = attributes.key_of(label, properties, catalog.indexed(database, label))
    own.remove(key)
    others = [column.name for column in properties if column is not key]
    if protected is not None and protected not in others:
        raise UnbubbleError(
            f"No {label} has the property {protected!r}. {near_match(protected, others)}"
        )
    attachments = sample.attachments(between)
    columns = own + [column for kind in attachments for column in sample.attached_columns(kind)]

    plan = Plan(sample, key.name, taken=set(known.properties))
    roles = relationships.roles([sample.links(name) for name in between])
    plan.add_links(roles)
    pairs = sample.linked_pairs(roles.links[0].type, plan.where.get(roles.links[0].type, "true"))
    people = recognize(sample, columns, attachments, pairs, protected)
    plan.add_people(people)
    plan.ask(relationships.out_of_reach(own, attachments))
    groupings = attributes.groupings(people.other_columns)
    plan.protect(protected, groupings)
    plan.offer(
        signals=roles.signals,
        memberships=relationships.memberships(attachments, people.tenant_columns),
        properties=attributes.interests(people.other_columns),
    )
    job = validated(Job, plan.settings)
    text = render(job, database.connection, plan.remarks)
    return Draft(text, job, plan.guesses, plan.remarks.undecided)


def _people(database: Database, labels: list[str], types: list[str]) -> tuple[str, list[str]]:
    """Return the likeliest label for people, and the types that join its nodes."""
    found = []
    for label in labels:
        if counts := catalog.types_between(database, label, types):
            words = names.words(label)
            named = bool(words & names.PEOPLE)
            found.append((named, sum(counts.values()), -len(words), label, list(counts)))
    if not found:
        raise UnbubbleError(
            "No relationship joins two nodes of one label, so there is no network to work on. "
            "Load the graph first, or check --database and --label."
        )
    return max(found)[3:]
