// Whether a link joins two people who pass the filter.
MATCH (a:{{label}})-[:{{links}}]->(b)
WHERE a <> b AND {{eligible}}
RETURN true AS found
LIMIT 1
