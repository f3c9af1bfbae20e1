// Finds the people of a batch. A person's suggestions are rows $starts[at] to $starts[at + 1] - 1.
// The graph may have changed since it was read: a pair that is not allowed by now is left out.
UNWIND range(0, size($people) - 1) AS at
MATCH (a:{{label}} {{{key}}: $people[at]})
WITH a, at, {{receives}} AS receives, {{own_partition}} AS partition,
     CASE WHEN $starts[at] < $starts[at + 1] THEN {{ruled_out}} END AS ruledOut
CALL (a, at, receives, partition, ruledOut) {
  UNWIND range($starts[at], $starts[at + 1] - 1) AS i
  MATCH (b:{{label}} {{{key}}: $targets[i]})
  WHERE receives AND {{shown}} AND partition = {{partition}} AND NOT b IN ruledOut
  WITH i, b ORDER BY i
  RETURN collect(i) AS rows, collect(b) AS others
}
RETURN collect([a, rows, others]) AS found
