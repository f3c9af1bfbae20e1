// Takes out of some refreshed lists what the run's own lists have left no room for, or with
// $outdated everything, and asks for those lists again. An accepted suggestion stays to be counted.
UNWIND $names AS name
MATCH (request:UnbubbleRefresh {name: name})
MATCH (a:{{label}} {{{key}}: request.person})-[s:SUGGESTED {job: $job}]->(b)
WHERE s.refreshed_at IS NOT NULL AND NOT EXISTS { (a)-[:{{links}}]-(b) }
  AND ($outdated OR $cap < COUNT {
    MATCH ()-[other:SUGGESTED]->(b) WHERE other.job = $job RETURN other LIMIT $cap + 1
  })
WITH collect(s) AS removed, collect(a) + collect(b) AS people, collect(DISTINCT request) AS requests
CALL (people) {
  UNWIND people AS person
  WITH DISTINCT person ORDER BY person
  SET person += {}
}
FOREACH (s IN removed | DELETE s)
FOREACH (request IN requests |
  SET request:UnbubblePending, request.requested_at = datetime(), request.times = request.times + 1,
      request.waiting_since = datetime(), request.served_at = null
)
RETURN size(removed) AS result
