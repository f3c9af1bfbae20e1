// The limit comes before the conditions, which may otherwise fail on any number of relationships.
COLLECT { MATCH {{pattern}} WITH link, b LIMIT {{most}} WHERE {{test}} RETURN {{entry}} }
