// Replaces the lists of the people that publish_check found. Relationships that stay are updated
// in place, which is much the cheaper. The old lists are read under the lease, so a replay is safe.
UNWIND found AS person
WITH person[0] AS a, person[1] AS rows, person[2] AS others
WITH a, rows, others, [(a)-[s:SUGGESTED]->() WHERE s.job = $job | s] AS old
WITH a, old, rows, others, [s IN old | endNode(s)] AS before
WITH a, old, rows, others,
     [b IN others | CASE WHEN b IN before THEN head([s IN old WHERE endNode(s) = b]) END] AS kept
FOREACH (s IN [s IN old WHERE NOT coalesce(s IN kept, false)] | DELETE s)
WITH a, rows, others, kept
UNWIND range(0, size(rows) - 1) AS place
WITH a, others[place] AS b, kept[place] AS s, rows[place] AS i, place
SET s = {job: $job, run: $run, rank: place + 1, {{columns}}}
FOREACH (_ IN CASE WHEN s IS NULL THEN [1] ELSE [] END |
  CREATE (a)-[:SUGGESTED {job: $job, run: $run, rank: place + 1, {{columns}}}]->(b)
)
RETURN [count(*), count(s)] AS result
