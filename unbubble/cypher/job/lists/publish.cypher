// Replaces the lists of the people that lists/check_pairs found. Relationships that stay are updated
// in place, which is much the cheaper and keeps the application's properties; a null removes one
// of ours. The old lists are read under the lease, so a replay is safe.
WITH found, head(COLLECT {
  MATCH (run:UnbubbleRun {id: $run}) WHERE {{by_run}} RETURN run.started_at
}) AS started
UNWIND found AS person
WITH person[0] AS a, person[1] AS rows, person[2] AS others, started
WITH a, rows, others, started, [(a)-[s:SUGGESTED]->() WHERE s.job = $job | s] AS old
// A list that was refreshed while the run was at work is newer than what the run read.
WHERE coalesce(old[0].refreshed_at < started, true)
WITH collect([a, old, rows, others, [s IN old | endNode(s)]]) AS lists
// The commit would take these locks, in this order, but there a wait for them cannot be ended.
CALL (lists) {
  UNWIND lists AS list
  UNWIND [list[0]] + list[3] + list[4] AS person
  WITH DISTINCT person ORDER BY person
  SET person += {}
}
UNWIND lists AS list
WITH list[0] AS a, list[1] AS old, list[2] AS rows, list[3] AS others, list[4] AS before
WITH a, old, rows, others,
     [b IN others | CASE WHEN b IN before THEN head([s IN old WHERE endNode(s) = b]) END] AS kept
FOREACH (s IN [s IN old WHERE NOT coalesce(s IN kept, false)] | DELETE s)
WITH a, rows, others, kept
UNWIND range(0, size(rows) - 1) AS place
WITH a, others[place] AS b, kept[place] AS s, rows[place] AS i, place
SET s += {run: $run, rank: place + 1, {{columns}}{{gone}}}
FOREACH (_ IN CASE WHEN s IS NULL THEN [1] ELSE [] END |
  CREATE (a)-[:SUGGESTED {job: $job, run: $run, rank: place + 1, {{columns}}}]->(b)
)
RETURN [count(*), count(s)] AS result
