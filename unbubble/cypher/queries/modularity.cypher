// The modularity Q of today's links, by declared values.
// Repeated links count once and self-loops not at all. Q is null with under 10 link ends to count.
// With `within`, chance is taken inside each partition, and links between two do not count.
// :param {declined: ['prefer not to say']}
MATCH (a:Person)
CALL (a) {
  OPTIONAL MATCH (a)-[link:KNOWS]-(b:Person)
  WHERE a <> b AND /* together */ true /* end */
  WITH DISTINCT b
  RETURN b.gender AS second, count(*) AS pairs
}
WITH /* partition */ [] /* end */ AS part, a.gender AS first, second, sum(pairs) AS pairs
// Case, Unicode form, spaces, outer quotes, a final full stop and a trailing .0 make no new group.
WITH part, pairs, [v IN [first, second] + $declined | CASE
  WHEN v IS NULL OR v <> v THEN ''
  WHEN v = toIntegerOrNull(v) THEN toString(toInteger(v))
  ELSE replace(toLower(toUpper(normalize(toString(v), NFKC))), '\u2019', "'")
END] AS names, " \"'\u201C\u201D\u201E\u2018\u00AB\u00BB\u200B\uFEFF" AS margin
WITH part, pairs, [name IN names | rtrim(ltrim(
  reduce(text = '', word IN split(name, [' ', '\t', '\n', '\r']) | rtrim(text, ' ') + ' ' + word),
  margin), margin + '.')] AS names
WITH part, pairs, [name IN names | CASE
  WHEN name =~ '-?(0|[1-9][0-9]{0,14})[.,]00?|-?[0-9]([.][0-9]+)?e[+](0?[0-9]|10)'
   AND toFloatOrNull(replace(name, ',', '.')) % 1 = 0
  THEN toString(toInteger(toFloat(replace(name, ',', '.'))))
  ELSE name
END] AS names
WITH part, pairs, [name IN names[..2] WHERE NOT name IN (names[2..]
  + ['', 'n/a', '#n/a', '<na>', 'nan', 'nat', 'null', '\\n', '0000-00-00'])] AS names
// NA is unknown, except among two-letter codes.
WITH collect({part: part, names: names, pairs: pairs}) AS rows,
     min(CASE WHEN any(name IN names WHERE name <> 'na')
         THEN all(name IN names WHERE name =~ '[a-z]{2}') END) AS codes
UNWIND rows AS row
WITH row.part AS part, row.names AS names, row.pairs AS pairs, codes
WHERE size(names) = 2 AND (codes OR NOT 'na' IN names)
UNWIND [0, 1] AS side
WITH part, names[side] AS name,
     sum(pairs * (1.0 - side)) AS starting,
     sum(pairs * side) AS ending,
     sum(CASE WHEN names[0] = names[1] THEN pairs * side ELSE 0 END) AS inside
WITH part, sum(starting) AS size, collect([name, starting, ending, inside]) AS groups
UNWIND groups AS g
// In one partition these come to starting * ending, since 4xy = (x + y)^2 - (x - y)^2.
WITH g[0] AS name, sum(g[1]) AS starting, sum(g[3]) AS inside,
     sum((g[1] + g[2]) ^ 2 / size) AS pooled, sum(g[1] - g[2]) AS surplus
WITH sum(starting) AS total, sum(inside) AS inside, sum(pooled) AS pooled, sum(surplus ^ 2) AS surplus
RETURN CASE WHEN total >= 10 THEN (inside - (pooled - surplus / total) / 4) / total END AS modularity
