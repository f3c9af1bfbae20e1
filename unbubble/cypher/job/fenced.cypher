// Runs a statement only while this run holds the lease, and renews it. The lease stays locked
// until the commit, so a run that was overtaken can write nothing. No row means that it was.
MATCH (lease:UnbubbleLease {job: $job})
SET lease.locked = true
REMOVE lease.locked
WITH lease
WHERE lease.run = $run
CALL () {
{{body}}
}
SET lease.expires = datetime.realtime().epochMillis + $milliseconds
RETURN result
