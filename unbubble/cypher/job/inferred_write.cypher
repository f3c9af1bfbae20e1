// Someone who declared a value since the read keeps it, and gets no inference.
UNWIND range(0, size($people) - 1) AS i
MATCH (a:{{label}} {{{key}}: $people[i]})
WHERE a.{{attribute}} IS NULL OR trim(toStringOrNull(a.{{attribute}})) IN ['', 'NaN']
SET a.{{value}} = $values[i], a.{{probability}} = $probabilities[i], a.{{stamp}} = $run
RETURN count(*) AS result
