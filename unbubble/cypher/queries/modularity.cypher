// The modularity Q of today's links, by declared values.
// Repeated links count once and self-loops not at all. Q is null with under 10 link ends to count.
// :param {declined: ['prefer not to say']}
MATCH (a:Person)
CALL (a) {
  OPTIONAL MATCH (a)-[link:KNOWS]-(b:Person)
  WHERE a <> b
  WITH DISTINCT b
  RETURN b.gender AS second, count(*) AS pairs
}
WITH a.gender AS first, second, sum(pairs) AS pairs
// Case, Unicode form, spaces, outer quotes, a final full stop and a trailing .0 make no new group.
WITH pairs, [v IN [first, second] + $declined | CASE
  WHEN v IS NULL OR v <> v THEN ''
  WHEN v = toIntegerOrNull(v) THEN toString(toInteger(v))
  ELSE replace(toLower(toUpper(normalize(toString(v), NFKC))), '\u2019', "'")
END] AS names, " \"'\u201C\u201D\u201E\u2018\u00AB\u00BB\u200B\uFEFF" AS margin
WITH pairs, [name IN names | rtrim(ltrim(
  reduce(text = '', word IN split(name, [' ', '\t', '\n', '\r']) | rtrim(text, ' ') + ' ' + word),
  margin), margin + '.')] AS names
WITH pairs, [name IN names | CASE
  WHEN name =~ '-?(0|[1-9][0-9]{0,14})[.,]00?|-?[0-9]([.][0-9]+)?e[+](0?[0-9]|10)'
   AND toFloatOrNull(replace(name, ',', '.')) % 1 = 0
  THEN toString(toInteger(toFloat(replace(name, ',', '.'))))
  ELSE name
END] AS names
WITH pairs, [name IN names[..2] WHERE NOT name IN (names[2..]
  + ['', 'n/a', '#n/a', '<na>', 'nan', 'nat', 'null', '\\n', '0000-00-00'])] AS names
// NA is unknown, except among two-letter codes.
WITH collect({names: names, pairs: pairs}) AS rows,
     min(CASE WHEN any(name IN names WHERE name <> 'na')
         THEN all(name IN names WHERE name =~ '[a-z]{2}') END) AS codes
UNWIND rows AS row
WITH row.names AS names, row.pairs AS pairs, codes
WHERE size(names) = 2 AND (codes OR NOT 'na' IN names)
UNWIND [0, 1] AS side
WITH names[side] AS name,
     sum(pairs * (1.0 - side)) AS starting,
     sum(pairs * side) AS ending,
     sum(CASE WHEN names[0] = names[1] THEN pairs * side ELSE 0 END) AS inside
WITH sum(starting) AS total, sum(inside) AS inside, sum(starting * ending) AS expected
RETURN CASE WHEN total >= 10 THEN inside / total - expected / total ^ 2 END AS modularity
