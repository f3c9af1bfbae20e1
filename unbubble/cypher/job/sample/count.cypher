MATCH (p:{{label}})
RETURN {{counts}}
