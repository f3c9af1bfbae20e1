// Whether a sample of a type's relationships has one between two nodes of the label.
MATCH (:{{label}})-[:{{type}}]->(b)
WITH b LIMIT 10000
WITH b WHERE b:{{label}}
RETURN true AS found
LIMIT 1
