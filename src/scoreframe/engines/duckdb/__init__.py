"""The DuckDB engine, which runs the same SQL as the table macros."""
