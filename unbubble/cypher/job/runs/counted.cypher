// The newest run that got as far as replacing lists.
MATCH (run:UnbubbleRun {job: $job})
WHERE run.status = 'published' OR run.counted IS NOT NULL
RETURN run.counted AS counted
ORDER BY run.started_at DESC
LIMIT 1
