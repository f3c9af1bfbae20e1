MATCH (a:{{label}})
WHERE a.{{property}} IS NOT NULL AND {{filter}}
WITH DISTINCT a.{{property}} AS value
LIMIT $most
RETURN collect(value) AS values
