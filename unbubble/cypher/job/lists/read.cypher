// The standing suggestions of $people, as columns in one record.
UNWIND range(0, size($people) - 1) AS p
MATCH (a:{{label}} {{{key}}: $people[p]})-[s:SUGGESTED]->(b)
WHERE s.job = $job
RETURN collect(p) AS places, collect(coalesce(b.{{key}}, false)) AS targets, {{columns}}
