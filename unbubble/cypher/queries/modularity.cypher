// The modularity Q of today's links, by declared values.
// Repeated links count once and self-loops not at all. Q is null with under 10 link ends to count.
// :param {declined: ['prefer not to say']}
MATCH (a:Person)
CALL (a) {
  MATCH (a)-[link:KNOWS]-(b:Person)
  WHERE a <> b
  WITH DISTINCT b
  RETURN b.gender AS second, count(*) AS pairs
}
WITH a.gender AS first, second, sum(pairs) AS pairs
// Letter case, outer spaces and a trailing .0 make no new group. NaN differs from itself.
WITH pairs, [v IN [first, second] + $declined | CASE
  WHEN v <> v THEN ''
  WHEN v = toIntegerOrNull(v) THEN toString(toInteger(v))
  ELSE toLower(toUpper(trim(toString(v))))
END] AS names
WHERE all(name IN names[..2] WHERE name <> '' AND NOT name IN names[2..])
UNWIND [0, 1] AS side
WITH names[side] AS name,
     sum(pairs * (1.0 - side)) AS starting,
     sum(pairs * side) AS ending,
     sum(CASE WHEN names[0] = names[1] THEN pairs * side ELSE 0 END) AS inside
WITH sum(starting) AS total, sum(inside) AS inside, sum(starting * ending) AS expected
RETURN CASE WHEN total >= 10 THEN inside / total - expected / total ^ 2 END AS modularity
