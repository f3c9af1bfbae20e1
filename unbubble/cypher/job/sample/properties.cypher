[name IN keys({{of}}) | [name, CASE
  WHEN {{of}}[name] IS :: STRING THEN left({{of}}[name], 300)
  WHEN {{of}}[name] IS :: LIST<ANY> THEN {{of}}[name][..10]
  ELSE {{of}}[name]
END]]
