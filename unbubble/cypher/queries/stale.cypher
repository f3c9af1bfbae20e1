// The people whose list no run has written or confirmed, among those that started in so many hours.
// :param {job: 'friends', hours: 30, limit: 20}
WITH COLLECT {
  MATCH (run:UnbubbleRun {job: $job})
  WHERE run.started_at.epochMillis >= timestamp() - $hours * 3600000.0
  RETURN run
} AS runs
// A published run confirms every list that it leaves standing.
WHERE none(run IN runs WHERE run.status = 'published')
WITH [run IN runs | run.id] AS fresh
MATCH (a:Person)-[s:SUGGESTED {job: $job}]->()
WHERE NOT s.run IN fresh
  AND coalesce(s.refreshed_at.epochMillis < timestamp() - $hours * 3600000.0, true)
RETURN DISTINCT a.id AS id, s.run AS run
ORDER BY run, id
LIMIT $limit
