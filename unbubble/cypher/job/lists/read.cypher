// The standing suggestions of $people, as three columns in one record.
UNWIND range(0, size($people) - 1) AS p
MATCH (a:{{label}} {{{key}}: $people[p]})-[s:SUGGESTED]->(b)
WHERE s.job = $job
WITH p, b.{{key}} AS key, s.rank AS rank
WHERE key IS NOT NULL AND rank >= 1
RETURN collect(p) AS places, collect(key) AS targets, collect(rank) AS ranks
