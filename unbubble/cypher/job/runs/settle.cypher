// Here $job is the name of the schedulers' lease, and $name the job's.
MATCH (turn:UnbubbleLease {job: $job})
SET turn.settled = $moment
WITH turn
OPTIONAL MATCH (request:UnbubbleRequest {job: $name})
WHERE request.requested_at <= $moment
DELETE request
RETURN count(*) AS result
