MATCH (a:{{label}})
WHERE a.{{property}} IN $values AND {{filter}}
RETURN a.{{property}} AS value, count(*) AS holders
ORDER BY value
