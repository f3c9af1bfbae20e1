// Someone who has declared a value since the read, or has left the job, gets no inference.
// NaN differs from itself.
UNWIND range(0, size($people) - 1) AS i
MATCH (a:{{label}} {{{key}}: $people[i]})
WHERE {{filter}}
  AND all(x IN [{{declared}}] WHERE x IS NULL OR x <> x OR x IN $blanks)
SET a.{{value}} = $values[i], a.{{probability}} = $probabilities[i], a.{{stamp}} = $run
RETURN count(*) AS result
