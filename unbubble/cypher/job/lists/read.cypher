// The standing suggestions of $people, as four columns in one record.
// Where scores are withheld, the rank stands in for them.
UNWIND range(0, size($people) - 1) AS p
MATCH (a:{{label}} {{{key}}: $people[p]})-[s:SUGGESTED]->(b)
WHERE s.job = $job
WITH p, b.{{key}} AS key, s.rank AS rank, s.score AS score
WHERE key IS NOT NULL AND rank >= 1
RETURN collect(p) AS places, collect(key) AS targets, collect(rank) AS ranks,
       collect(coalesce(score, 1.0 / rank)) AS scores
