"""From the moments of rows' influences to intervals and tests.

Each step is a recipe: named formulas over a table with a row per segment, model and metric. Polars
evaluates them, and `scripts/write_sql.py` writes the same ones out as SQL.
"""
