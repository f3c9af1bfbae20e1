"""Graphs and pairs from files and data frames, and tables to files."""
