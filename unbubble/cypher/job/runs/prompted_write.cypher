MERGE (prompted:UnbubblePrompted {job: $job})
SET prompted.links = $links
RETURN count(*) AS result
