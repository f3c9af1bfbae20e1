MATCH (lease:UnbubbleLease {job: $job})
SET lease.locked = true
REMOVE lease.locked
WITH lease
WHERE lease.run = $run
{{action}}
