MATCH (secret:UnbubbleSecret {name: 'randomised response'})
RETURN secret.value AS value
