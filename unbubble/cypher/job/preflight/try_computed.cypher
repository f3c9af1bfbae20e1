// Evaluates an expression of `computed` on some people.
MATCH (p:{{label}})
WITH p LIMIT $most
RETURN count(*) AS tried, count({{expression}}) AS valued
