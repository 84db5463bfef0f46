"""The DuckDB engine, which calls the same table macros that SQL users do."""
