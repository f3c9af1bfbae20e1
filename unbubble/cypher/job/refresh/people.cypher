UNWIND $people AS key
MATCH (a:{{label}} {{{key}}: key})
WHERE {{filter}}
RETURN collect([key, {{fields}}]) AS people
