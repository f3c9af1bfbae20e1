// For each thing that a person is a member of, some of its members.
MATCH (a:{{label}} {{{key}}: $person})
UNWIND {{things}} AS thing
WITH thing AS a
RETURN collect({{members}}) AS things
