// Of each person's relationships of one type: how many, to how many people, and one at random.
UNWIND $people AS person
MATCH (p) WHERE elementId(p) = person
CALL (p) {
  MATCH (p)-[r:{{type}}]->(other:{{label}})
  WITH r, other LIMIT $most
  WITH r, other ORDER BY rand()
  RETURN count(r) AS links, count(DISTINCT other) AS others, head(collect(r)) AS r
}
WITH * WHERE links > 0
RETURN count(*) AS people, sum(links) AS links, sum(others) AS pairs, collect({{properties}}) AS rows
