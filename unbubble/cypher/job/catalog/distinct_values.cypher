MATCH (a:{{label}})
WHERE {{filter}}
WITH DISTINCT {{value}} AS value
WHERE value IS NOT NULL
WITH value LIMIT $most
RETURN collect(value) AS values
