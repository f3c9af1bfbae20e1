"""The Python API. docs/python.md has examples, and docs/settings.md describes each option."""
