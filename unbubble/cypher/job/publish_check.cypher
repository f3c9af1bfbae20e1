// Finds the people of a batch. Person p's suggestions are rows $starts[p] to $starts[p + 1] - 1.
// The graph may have changed since it was read: whoever is gone, linked or barred by now is left out.
UNWIND range(0, size($people) - 1) AS p
MATCH (a:{{label}} {{{key}}: $people[p]})
WITH a, p,
     [(a)-[:{{links}}]{{onward}}(b) | b]
       + [(a)-[r:{{barriers}}]-(b) WHERE type(r) <> 'DISMISSED' OR coalesce(r.job, $job) = $job | b] AS barred
CALL (p, barred) {
  UNWIND range($starts[p], $starts[p + 1] - 1) AS i
  MATCH (b:{{label}} {{{key}}: $targets[i]})
  WHERE NOT b IN barred
  RETURN collect(i) AS rows, collect(b) AS others
}
RETURN collect([a, rows, others]) AS found
