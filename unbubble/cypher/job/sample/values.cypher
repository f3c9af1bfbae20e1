// An expression of each of some people. Whoever has been deleted since gives null.
UNWIND $people AS person
OPTIONAL MATCH (p) WHERE elementId(p) = person
RETURN collect([person, {{expression}}]) AS rows
