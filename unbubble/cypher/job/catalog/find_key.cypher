UNWIND $keys AS key
MATCH (:{{label}} {{{key}}: key})
RETURN collect(key) AS found
