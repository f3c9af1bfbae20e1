MATCH (:{{label}})-[r:{{links}}]->()
WHERE r.{{property}} IS NOT NULL
RETURN true AS found
LIMIT 1
