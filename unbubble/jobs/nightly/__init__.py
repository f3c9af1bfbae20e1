"""A job in service: the run around the line, its checks, schedule and status."""
