NOT EXISTS { MATCH (a:{{label}} {{{key}}: seen.person}) WHERE {{filter}} }
