// How each group's suggestions are shared among the groups, by declared values.
// Groups of under 10 people and counts under 5 are left out. Shares are of what is shown.
// :param {job: 'friends', declined: ['prefer not to say']}
CALL () {
  MATCH (a:Person)
  WITH a.gender AS value, count(*) AS people
  // Letter case, outer spaces and a trailing .0 make no new group. NaN differs from itself.
  WITH value, people, [v IN [value] + $declined | CASE
    WHEN v <> v THEN ''
    WHEN v = toIntegerOrNull(v) THEN toString(toInteger(v))
    ELSE toLower(toUpper(trim(toString(v))))
  END] AS names
  WHERE names[0] <> '' AND NOT names[0] IN names[1..]
  WITH names[0] AS name, collect(value) AS spellings, sum(people) AS people
  WHERE people >= 10
  RETURN collect({name: name, spellings: spellings}) AS groups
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
