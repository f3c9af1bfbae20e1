coalesce(request.claimed_until < timestamp(), true)
AND coalesce(request.served_at.epochMillis + $rest <= timestamp(), true)
