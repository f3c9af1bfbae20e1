// How many people a subgraph has, and how many of them are in another too.
MATCH (a:{{label}})
WHERE {{filter}}
RETURN count(*) AS people, count(CASE WHEN {{other}} THEN 1 END) AS shared
