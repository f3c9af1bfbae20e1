// Some values of a property of the job's links.
MATCH (:{{label}})-[r:{{links}}]->()
WHERE r.{{property}} IS NOT NULL
WITH r LIMIT 1000
RETURN collect({{value}}) AS values
