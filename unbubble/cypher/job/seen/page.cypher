// A name is the job's, a dot and a person's key, so a job's nodes lie together in the index.
MATCH (seen:UnbubbleSeen)
WHERE seen.name >= $first AND seen.name <= $last
WITH seen ORDER BY seen.name LIMIT $size
RETURN collect([seen.name, seen.memory, seen.others, seen.days]) AS people
