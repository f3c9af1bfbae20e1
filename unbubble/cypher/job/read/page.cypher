// One page of people in key order, as a single record: far faster than a row for each edge.
// A comparison with $first matches keys of its own type only, so integers and strings page apart.
MATCH (a:{{label}})
WHERE a.{{key}} >= $first AND {{filter}}
WITH a ORDER BY a.{{key}} LIMIT $size
RETURN collect([a.{{key}}, {{fields}}]) AS people
