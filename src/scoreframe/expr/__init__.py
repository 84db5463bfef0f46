"""Polars expressions: the input rules, the formulas, then a file per kind of metric."""
