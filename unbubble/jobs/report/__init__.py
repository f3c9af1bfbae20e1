"""All wording and drawing of results."""
