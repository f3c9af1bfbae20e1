// People from all over the store, so that the newest are as likely to be seen as the oldest.
MATCH (p:{{label}})
WHERE rand() < $share
RETURN collect(elementId(p)) AS people
