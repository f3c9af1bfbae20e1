// Every writer of the job's lists locks its lease, whether it is the holder or not. So what is
// read here, of the old list and of the cap, still holds at the commit.
MATCH (lease:UnbubbleLease {job: $job})
SET lease += {}
WITH lease
CALL (lease) {
  MATCH (overview:UnbubbleOverview {job: $job, settings: $settings})
  WHERE EXISTS { (:UnbubbleRefresh {name: $name, claim: $claim}) }
  RETURN overview LIMIT 1
}
CALL (overview) {
  MATCH (a:{{label}} {{{key}}: $person})
  WITH overview, a LIMIT 1
  {{may_name}}
  FOREACH (_ IN CASE WHEN $held_out AND NOT toString($person) IN overview.held_out THEN [1] END |
    SET overview.held_out = overview.held_out + toString($person)
  )
  RETURN collect([a, rows, others]) AS found
}
// The next run counts a suggestion that was accepted among its real outcomes.
CALL (found) {
  UNWIND found AS person
  WITH person[0] AS a
  MATCH (a)-[s:SUGGESTED {job: $job}]->(b)
  WHERE EXISTS { (a)-[:{{links}}]-(b) }
  CREATE (:UnbubbleAccepted {
    job: $job, person: $person, other: b.{{key}}, rank: s.rank, score: s.score, removed_at: datetime()
  })
}
CALL (found) {
{{replace}}
}
CALL (result) {
WITH result WHERE $last OR result[0] = size($targets)
{{close}}
}
RETURN result[0] AS written
