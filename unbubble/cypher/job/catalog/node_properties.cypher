// The property names on a sample of a label's nodes.
MATCH (a:{{label}})
WITH a LIMIT 10000
UNWIND keys(a) AS name
RETURN collect(DISTINCT name) AS names
