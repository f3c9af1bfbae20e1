MATCH (run:UnbubbleRun {id: $run})
SET run += $properties, run.finished_at = datetime()
WITH run
CALL (run) {
  MATCH (request:UnbubbleRequest {job: $job})
  WHERE run.status = 'published' AND request.requested_at <= run.started_at
  DELETE request
}
CALL () {
  // The last published run stays however many have failed since: the checks compare with it.
  OPTIONAL MATCH (good:UnbubbleRun {job: $job, status: 'published'})
  WITH good ORDER BY good.started_at DESC LIMIT 1
  MATCH (old:UnbubbleRun {job: $job})
  WITH good, old ORDER BY old.started_at DESC SKIP $keep
  WITH good, old WHERE good IS NULL OR old <> good
  DETACH DELETE old
}
RETURN count(*) AS result
