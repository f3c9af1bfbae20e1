// The people whose list comes from a run that started more than so many hours ago.
// :param {job: 'friends', hours: 30, limit: 20}
WITH COLLECT {
  MATCH (run:UnbubbleRun {job: $job})
  WHERE run.started_at.epochMillis >= timestamp() - $hours * 3600000.0
  RETURN run.id
} AS fresh
MATCH (a:Person)-[s:SUGGESTED {job: $job}]->()
WHERE NOT s.run IN fresh
RETURN DISTINCT a.id AS id, s.run AS run
ORDER BY run, id
LIMIT $limit
