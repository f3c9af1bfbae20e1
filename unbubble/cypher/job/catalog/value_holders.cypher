MATCH (a:{{label}})
WHERE {{value}} IN $values AND {{filter}}
RETURN {{value}} AS value, count(*) AS holders
ORDER BY value
