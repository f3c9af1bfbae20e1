// A few links of each person, as pairs.
UNWIND $people AS person
MATCH (p) WHERE elementId(p) = person
CALL (p) {
  MATCH (p)-[r:{{type}}]->(other:{{label}})
  WHERE other <> p AND {{condition}}
  WITH other LIMIT $most
  RETURN other ORDER BY rand() LIMIT $each
}
RETURN collect([person, elementId(other)]) AS pairs
