MATCH (run:UnbubbleRun {job: $job})
WHERE ($status IS NULL OR run.status = $status) AND ($fingerprint IS NULL OR run.fingerprint = $fingerprint)
RETURN properties(run) AS run
ORDER BY run.started_at DESC
LIMIT $most
