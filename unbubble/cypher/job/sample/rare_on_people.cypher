// The properties and labels that nobody in the sample has, with some values. Few can have them.
MATCH (p:{{label}})
UNWIND [name IN keys(p) WHERE NOT name IN $properties | [name, false]]
  + [name IN labels(p) WHERE NOT name IN $labels | [name, true]] AS found
RETURN found[0] AS name, found[1] AS isLabel, collect(p[found[0]])[..100] AS values
