"""Metrics of more than two classes, as Polars expressions."""
