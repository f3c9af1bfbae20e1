// Whether a link joins two people who pass the filter.
MATCH (a:{{label}})
WHERE {{filter}}
MATCH (a)-[:{{links}}]->(b:{{label}})
WHERE a <> b
WITH b AS a
WHERE {{filter}}
RETURN true AS found
LIMIT 1
