// How each group's suggestions are shared among the groups, by declared values.
// Groups of under 10 people and counts under 5 are left out. Shares are of what is shown.
// :param {job: 'friends', declined: ['prefer not to say']}
CALL () {
  MATCH (a:Person)
  WITH a.gender AS value, count(*) AS people
  // Case, Unicode form, spaces, outer quotes, a final full stop and a trailing .0 make no new group.
  WITH value, people, [v IN [value] + $declined | CASE
    WHEN v IS NULL OR v <> v THEN ''
    WHEN v = toIntegerOrNull(v) THEN toString(toInteger(v))
    ELSE replace(toLower(toUpper(normalize(toString(v), NFKC))), '\u2019', "'")
  END] AS names, " \"'\u201C\u201D\u201E\u2018\u00AB\u00BB\u200B\uFEFF" AS margin
  WITH value, people, [name IN names | rtrim(ltrim(
    reduce(text = '', word IN split(name, [' ', '\t', '\n', '\r']) | rtrim(text, ' ') + ' ' + word),
    margin), margin + '.')] AS names
  WITH value, people, [name IN names | CASE
    WHEN name =~ '-?(0|[1-9][0-9]{0,14})[.,]00?|-?[0-9]([.][0-9]+)?e[+](0?[0-9]|10)'
     AND toFloatOrNull(replace(name, ',', '.')) % 1 = 0
    THEN toString(toInteger(toFloat(replace(name, ',', '.'))))
    ELSE name
  END] AS names
  WITH value, people, [name IN names[..1] WHERE NOT name IN (names[1..]
    + ['', 'n/a', '#n/a', '<na>', 'nan', 'nat', 'null', '\\n', '0000-00-00'])] AS names
  WHERE size(names) = 1
  WITH names[0] AS name, collect(value) AS spellings, sum(people) AS people
  // NA is unknown, except among two-letter codes.
  WITH collect(CASE WHEN people >= 10 THEN {name: name, spellings: spellings} END) AS large,
       min(CASE WHEN name <> 'na' THEN name =~ '[a-z]{2}' END) AS codes
  RETURN [g IN large WHERE codes OR g.name <> 'na'] AS groups
}
CALL () {
  MATCH (a:Person)-[:SUGGESTED {job: $job}]->(b:Person)
  RETURN a.gender AS first, b.gender AS second, count(*) AS pairs
}
WITH head([g IN groups WHERE first IN g.spellings | g.name]) AS source,
     head([g IN groups WHERE second IN g.spellings | g.name]) AS target,
     sum(pairs) AS pairs
WHERE source IS NOT NULL AND target IS NOT NULL AND pairs >= 5
WITH source, sum(pairs) AS shown, collect({target: target, pairs: pairs}) AS cells
UNWIND cells AS cell
RETURN source, cell.target AS target, cell.pairs AS suggestions, toFloat(cell.pairs) / shown AS share
ORDER BY source, target
