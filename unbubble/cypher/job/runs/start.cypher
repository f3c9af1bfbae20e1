// Whoever held the lease before can no longer finish, so their record is closed.
CALL () {
  MATCH (lost:UnbubbleRun {job: $job, status: 'running'})
  WHERE lost.id <> $run
  SET lost.status = 'failed', lost.error = 'The run stopped without finishing, and its lease lapsed.'
}
MERGE (run:UnbubbleRun {id: $run})
ON CREATE SET run += $properties, run.job = $job, run.status = 'running', run.started_at = datetime()
RETURN count(*) AS result
