// Runs a statement only while this run holds the lease, and renews it. The lease stays locked
// until the commit, so a run that was overtaken can write nothing. No row means that it was.
// The part that only reads comes first, where it can overlap another transaction of this run.
CALL () {
{{reading}}
}
MATCH (lease:UnbubbleLease {job: $job})
SET lease.locked = true
REMOVE lease.locked
WITH lease, found
WHERE lease.run = $run
CALL (found) {
{{body}}
}
SET lease.expires = datetime.realtime().epochMillis + $milliseconds
RETURN result
