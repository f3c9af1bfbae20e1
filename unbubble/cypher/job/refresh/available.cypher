MATCH (a:{{label}} {{{key}}: $person})
{{may_name}}
RETURN rows
