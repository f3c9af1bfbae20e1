"""Graphs and pairs from files, and tables to files."""
