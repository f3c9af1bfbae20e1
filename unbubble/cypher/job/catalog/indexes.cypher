// The indexes that can look up and order the nodes of a label by one property.
SHOW RANGE INDEXES YIELD entityType, labelsOrTypes, properties, state, owningConstraint
WHERE entityType = 'NODE' AND labelsOrTypes = [$label] AND size(properties) = 1
RETURN properties[0] AS property, state, owningConstraint IS NOT NULL AS isUnique
