"""The suites of `python -m benchmarks`: time and memory, beside peers."""
