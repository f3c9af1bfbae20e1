"""Aggregate figures: their intervals, and which are large enough to show."""
