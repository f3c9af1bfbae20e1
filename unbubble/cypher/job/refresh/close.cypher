// A request that was made again since it was claimed goes on waiting.
MATCH (request:UnbubbleRefresh {name: $name})
SET request += {}
WITH request
WHERE request.claim = $claim
SET request.served_at = datetime.realtime(), request.waiting_since = request.requested_at
REMOVE request.claim, request.claimed_until, request.attempts
FOREACH (_ IN CASE WHEN request.times = $times THEN [1] ELSE [] END |
  REMOVE request:UnbubblePending, request.waiting_since
)
RETURN count(*) AS closed
