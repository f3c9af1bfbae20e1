// The first SET takes the node's lock, so that what is read after it cannot change.
MATCH (request:UnbubbleRefresh {name: $name})
SET request += {}
WITH request
WHERE request:UnbubblePending AND (request.claim = $claim OR {{due}})
SET request.attempts = coalesce(request.attempts, 0) + CASE request.claim WHEN $claim THEN 0 ELSE 1 END
SET request.claim = $claim, request.claimed_until = timestamp() + $milliseconds
RETURN request.person AS person, request.times AS times, request.attempts AS attempts
