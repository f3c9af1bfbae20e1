// What a job has been asked for and has done, by the server's clock.
CALL () {
  MATCH (run:UnbubbleRun {job: $job, status: 'published'})
  RETURN max(run.started_at) AS published
}
CALL () {
  MATCH (request:UnbubbleRequest {job: $job})
  WHERE request.requested_at IS :: ZONED DATETIME NOT NULL AND request.requested_at <= datetime()
  RETURN max(request.requested_at) AS requested
}
OPTIONAL MATCH (lease:UnbubbleLease {job: $job})
OPTIONAL MATCH (turn:UnbubbleLease {job: $turn})
RETURN datetime() AS now, published, requested, turn.settled AS settled,
       CASE WHEN lease.expires >= timestamp() THEN lease.run END AS holder,
       coalesce(turn.expires >= timestamp(), false) AS tended
