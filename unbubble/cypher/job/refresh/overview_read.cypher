MATCH (overview:UnbubbleOverview {job: $job, settings: $settings})
RETURN overview.run AS run, overview.content AS content
