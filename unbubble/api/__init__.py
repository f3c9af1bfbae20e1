"""The Python API, which every command calls. docs/python.md has examples."""
