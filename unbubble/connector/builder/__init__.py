"""The one way from columns to a Graph.

A `Schema` names the columns. A reader (files, Neo4j, networkx or a matrix) fetches them as
`Tables`, and `build_graph` gives them their meaning, so that it is the same for every reader.
"""

from dataclasses import replace

from unbubble.connector.builder.memberships import from_lists, holds_lists, in_fixed_order
from unbubble.connector.builder.proxies import refuse_proxies
from unbubble.connector.builder.rules import partition_names, rules_of
from unbubble.connector.builder.tables import Encoded, Schema, Tables, concatenated
from unbubble.connector.builder.times import with_clean_times
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute

__all__ = ["Encoded", "Schema", "Tables", "build_graph", "concatenated"]


def build_graph(tables: Tables, schema: Schema) -> Graph:
    _check_lengths(tables, schema)
    tables, time_notes = with_clean_times(tables)
    rules, left_out, rule_notes = rules_of(tables, schema)
    listed = {
        name: from_lists(name, tables.people[name], schema.declined)
        for name in schema.properties
        if name not in schema.numeric and holds_lists(tables.people[name])
    }
    if both := sorted(listed.keys() & tables.memberships.keys()):
        raise UnbubbleError(f"{both[0]!r} is a property and a type of membership. Rename one.")
    graph = Graph.build(
        tables.keys,
        tables.links,
        directed=schema.directed,
        protected=[_attribute(tables, schema, name) for name in schema.protected],
        properties=[
            _attribute(tables, schema, name) for name in schema.properties if name not in listed
        ],
        excluded=tables.excluded,
        rules=rules,
        signals={kind: rows.take(rows[0] != rows[1]) for kind, rows in tables.signals.items()},
        memberships={**tables.memberships, **listed},
        notes=[*tables.notes, *time_notes, *rule_notes],
    )
    memberships = {kind: in_fixed_order(rows) for kind, rows in graph.memberships.items()}
    graph = replace(graph, memberships=memberships, left_out=left_out)
    if rules.partition is not None:
        graph = replace(graph, partition_names=partition_names(tables, schema, rules.partition))
    refuse_proxies(graph)
    return graph


def _check_lengths(tables: Tables, schema: Schema) -> None:
    for name in schema.person_columns:
        column = tables.people[name]
        if not isinstance(column, Encoded) and len(column) != len(tables.keys):
            raise UnbubbleError(
                f"The attribute {name!r} has {len(column):,} values for {len(tables.keys):,} "
                "people. Give one for each row, with None where it is unknown."
            )


def _attribute(tables: Tables, schema: Schema, name: str) -> Attribute:
    column, numeric = tables.people[name], name in schema.numeric
    if holds_lists(column):
        raise UnbubbleError(
            f"The attribute {name!r} holds lists, which only `properties` that are not `numeric` "
            "may. Give each person one string, number or boolean."
        )
    if not isinstance(column, Encoded):
        return Attribute.from_values(name, column, numeric=numeric, declined=schema.declined)
    attribute = Attribute.from_distinct(
        name, column.distinct, column.places, numeric=numeric, declined=schema.declined
    )
    return replace(attribute, groups=column.typed(attribute.groups))
