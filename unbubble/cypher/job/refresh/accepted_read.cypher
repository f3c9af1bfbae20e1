MATCH (accepted:UnbubbleAccepted {job: $job})
WHERE accepted.rank >= 1 AND accepted.person IS :: INTEGER | STRING
  AND accepted.other IS :: INTEGER | STRING
RETURN collect([
  accepted.person, accepted.other, accepted.rank, coalesce(accepted.score, 1.0 / accepted.rank)
]) AS rows
