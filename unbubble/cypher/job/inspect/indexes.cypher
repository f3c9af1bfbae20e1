// The indexes that can look up and order nodes by one property.
SHOW RANGE INDEXES YIELD entityType, labelsOrTypes, properties, state, owningConstraint
WHERE entityType = 'NODE' AND size(properties) = 1
RETURN labelsOrTypes[0] AS label, properties[0] AS property, state, owningConstraint IS NOT NULL AS isUnique
