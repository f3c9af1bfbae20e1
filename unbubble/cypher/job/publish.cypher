// Replaces the lists of $people. Person p's suggestions are rows $starts[p] to $starts[p + 1] - 1 of
// the other parameters. Relationships that stay are updated in place, which is much the cheaper.
UNWIND range(0, size($people) - 1) AS p
MATCH (a:{{label}} {{{key}}: $people[p]})
// The graph may have changed since it was read: leave out who is gone, linked or barred by now.
WITH a, p,
     [(a)-[s:SUGGESTED]->() WHERE s.job = $job | s] AS old,
     [(a)-[:{{links}}]{{onward}}(b) | b]
       + [(a)-[r:{{barriers}}]-(b) WHERE type(r) <> 'DISMISSED' OR coalesce(r.job, $job) = $job | b] AS barred
CALL (p, old, barred) {
  UNWIND range($starts[p], $starts[p + 1] - 1) AS i
  MATCH (b:{{label}} {{{key}}: $targets[i]})
  WHERE NOT b IN barred
  RETURN collect(i) AS rows, collect(b) AS others
}
WITH a, old, rows, others, [s IN old | endNode(s)] AS before
WITH a, old, rows, others,
     [b IN others | CASE WHEN b IN before THEN head([s IN old WHERE endNode(s) = b]) END] AS kept
FOREACH (s IN [s IN old WHERE NOT coalesce(s IN kept, false)] | DELETE s)
WITH a, rows, others, kept
UNWIND range(0, size(rows) - 1) AS place
WITH a, others[place] AS b, kept[place] AS s, rows[place] AS i, place
WITH a, b, s, {job: $job, run: $run, rank: place + 1, {{columns}}} AS properties
SET s = properties
WITH a, b, s, properties
FOREACH (_ IN CASE WHEN s IS NULL THEN [1] ELSE [] END |
  CREATE (a)-[new:SUGGESTED]->(b) SET new = properties
)
RETURN [count(*), count(s)] AS result
