"""Engines turn rows into sums, and sums into a table function's result."""
