MATCH (a:{{label}})
WHERE a.{{key}} IS NOT NULL
WITH a.{{key}} AS key, count(*) AS holders
WHERE holders > 1
RETURN key
LIMIT 1
