MATCH (:{{label}})-[:{{type}}]-(:!{{label}})
RETURN true AS found
LIMIT 1
