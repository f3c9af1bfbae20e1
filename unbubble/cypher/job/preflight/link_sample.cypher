// Some values of a property of the job's links, signals and memberships.
MATCH (:{{label}})-[link:{{links}}]-()
WHERE link.{{property}} IS NOT NULL
WITH link LIMIT 1000
RETURN collect({{value}}) AS values
