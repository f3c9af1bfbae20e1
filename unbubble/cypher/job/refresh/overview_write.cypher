MERGE (overview:UnbubbleOverview {job: $job})
WITH overview, overview.settings AS before
SET overview += $properties, overview.run = $run
RETURN coalesce(before <> overview.settings, false) AS result
