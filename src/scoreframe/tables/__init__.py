"""The table functions: check the arguments, pick an engine, and shape its result."""
