// Someone who has declared a value since the read, or has left the job, gets no inference.
// NaN differs from itself.
UNWIND range(0, size($people) - 1) AS i
MATCH (a:{{label}} {{{key}}: $people[i]})
WHERE {{filter}}
  AND (a.{{attribute}} IS NULL OR a.{{attribute}} <> a.{{attribute}} OR a.{{attribute}} IN $blanks)
SET a.{{value}} = $values[i], a.{{probability}} = $probabilities[i], a.{{stamp}} = $run
RETURN count(*) AS result
