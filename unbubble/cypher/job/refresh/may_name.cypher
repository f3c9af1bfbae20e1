// The first $most of $targets whom the list of `a` may name now, each with their place.
CALL (a) {
  UNWIND range(0, size($targets) - 1) AS i
  CALL (a, i) {
    MATCH (b:{{label}} {{{key}}: $targets[i]})
    WHERE {{allowed}} AND ($cap = 0 OR $cap > COUNT {
      MATCH (owner)-[s:SUGGESTED]->(b) WHERE s.job = $job AND owner <> a RETURN s LIMIT $cap
    })
    RETURN b
  }
  WITH i, b LIMIT $most
  RETURN collect(i) AS rows, collect(b) AS others
}
