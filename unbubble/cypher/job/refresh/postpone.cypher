MATCH (request:UnbubbleRefresh {name: $name})
WHERE request.claim = $claim
SET request.claim = null, request.attempts = null, request.claimed_until = timestamp() + $milliseconds
