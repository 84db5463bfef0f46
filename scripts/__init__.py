"""Tools for working on scoreframe."""
