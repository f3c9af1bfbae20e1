// The newest run that got as far as writing.
MATCH (run:UnbubbleRun {job: $job})
WHERE (run.status = 'published' OR run.counted IS NOT NULL) AND run.settings IS NOT NULL
RETURN properties(run) AS run
ORDER BY run.started_at DESC
LIMIT 1
