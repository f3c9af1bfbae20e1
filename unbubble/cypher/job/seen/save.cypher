// Moves the reports that were read into each person's memory, and into the job's tally, at once.
// Later reports stay. A replay finds its own run on the nodes, and changes nothing.
UNWIND range(0, size($names) - 1) AS at
MATCH (seen:UnbubbleSeen {name: $names[at]})
SET seen += {}
WITH seen, at WHERE seen.run IS NULL OR seen.run <> $run
SET seen.run = $run, seen.memory = $memories[at],
    seen.others = seen.others[$reports[at]..], seen.days = seen.days[$reports[at]..]
WITH count(*) AS saved
MATCH (rotation:UnbubbleRotation {job: $job})
SET rotation.tally = [i IN range(0, size($tally) - 1) | rotation.tally[i] + sign(saved) * $tally[i]]
RETURN saved AS result
