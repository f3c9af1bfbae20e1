// A job's first run may have begun since the last job was cleaned.
MATCH (secret:UnbubbleSecret)
WHERE NOT EXISTS { (:UnbubbleLease) }
DELETE secret
