// Whether a relationship of some types joins two nodes that meet a condition.
MATCH (a:{{label}})-[link:{{links}}]->(b:{{label}})
WHERE a <> b AND {{condition}}
RETURN true AS found
LIMIT 1
