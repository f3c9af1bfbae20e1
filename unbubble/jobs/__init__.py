"""The nightly run, its schedule and its report."""
