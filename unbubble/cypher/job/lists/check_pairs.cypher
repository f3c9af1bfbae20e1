// Finds the people of a batch. Person p's suggestions are rows $starts[p] to $starts[p + 1] - 1.
// The graph may have changed since it was read: a pair that is not allowed by now is left out.
UNWIND range(0, size($people) - 1) AS p
MATCH (a:{{label}} {{{key}}: $people[p]})
WITH a, p, {{ruled_out}} AS ruledOut
CALL (a, p, ruledOut) {
  UNWIND range($starts[p], $starts[p + 1] - 1) AS i
  MATCH (b:{{label}} {{{key}}: $targets[i]})
  WHERE {{allowed}}
  WITH i, b ORDER BY i
  RETURN collect(i) AS rows, collect(b) AS others
}
RETURN collect([a, rows, others]) AS found
