// Whether a type joins two nodes of the label.
MATCH (a:{{label}})-[:{{type}}]->(b:{{label}})
WHERE a <> b
RETURN true AS found
LIMIT 1
