// The properties that no sampled link has, with some values, on the other links of these people.
UNWIND $people AS person
MATCH (p) WHERE elementId(p) = person
CALL (p) { MATCH (p)-[r:{{type}}]->(:{{label}}) RETURN r LIMIT $most }
UNWIND [name IN keys(r) WHERE NOT name IN $properties] AS name
RETURN name, collect(r[name])[..100] AS values
