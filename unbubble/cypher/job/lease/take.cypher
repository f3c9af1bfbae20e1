// The first SET takes the node's lock, so that what is read after it cannot change.
MERGE (lease:UnbubbleLease {job: $job})
SET lease.locked = true
REMOVE lease.locked
WITH lease
FOREACH (_ IN CASE WHEN lease.run IS NULL OR lease.expires < timestamp() THEN [1] ELSE [] END |
  SET lease.run = $run, lease.expires = timestamp() + $milliseconds
)
RETURN lease.run AS holder, lease.expires AS expires, lease.expires - timestamp() AS left
