// Counts the job's people, their keys, the links that leave them, and how many have each of the
// properties in `counts`.
MATCH (a:{{label}})
WHERE {{filter}}
WITH a, a.{{key}} AS key, COUNT { (a)-[:{{links}}]->() } AS degree
RETURN count(*) AS people,
       count(key) AS keyed,
       count(CASE WHEN key IS :: INTEGER NOT NULL | STRING NOT NULL THEN 1 END) AS wellKeyed,
       sum(degree) AS links,
       [{{counts}}] AS having
