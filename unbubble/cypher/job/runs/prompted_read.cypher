// Whichever job caused a link, no job may be graded on it.
MATCH (prompted:UnbubblePrompted)
RETURN collect(prompted.links) AS links
