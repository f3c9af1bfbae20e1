// The kinds of node that a path leads to from some people, and how they are shared.
UNWIND $people AS person
MATCH (p) WHERE elementId(p) = person
CALL (p) { MATCH (p){{path}}(x) WHERE NOT x:{{label}} RETURN x LIMIT 3 }
WITH head(labels(x)) AS label, p, x WHERE label IS NOT NULL
RETURN label, count(DISTINCT p) AS people, count(DISTINCT x) AS nodes,
       count(DISTINCT [p, x]) AS pairs, collect(DISTINCT elementId(x))[..200] AS examples
ORDER BY label
