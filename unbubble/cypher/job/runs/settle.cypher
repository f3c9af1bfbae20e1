// Here $job is the name of the schedulers' lease, and $name the job's.
MATCH (scheduler:UnbubbleLease {job: $job})
SET scheduler.settled = $moment
WITH scheduler
OPTIONAL MATCH (request:UnbubbleRequest {job: $name})
WHERE request.requested_at <= $moment
DELETE request
RETURN count(*) AS result
