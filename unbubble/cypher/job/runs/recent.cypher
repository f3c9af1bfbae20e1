MATCH (run:UnbubbleRun {job: $job})
WHERE ($status IS NULL OR run.status = $status) AND ($fingerprint IS NULL OR run.fingerprint = $fingerprint)
  AND (NOT $wrote OR (run.status = 'published' OR run.counted IS NOT NULL) AND run.settings IS NOT NULL)
RETURN properties(run) AS run
ORDER BY run.started_at DESC
LIMIT $most
