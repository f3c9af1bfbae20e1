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
OPTIONAL MATCH (scheduler:UnbubbleLease {job: $claim})
RETURN datetime() AS now, published, requested, scheduler.settled AS settled,
       CASE WHEN lease.expires >= timestamp() THEN lease.run END AS holder,
       coalesce(scheduler.expires >= timestamp(), false) AS claimed
