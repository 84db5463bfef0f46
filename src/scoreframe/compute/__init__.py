"""The table functions' reductions, written once for Polars and for the warehouses.

There is a file for each family of sums: `additive`, `ranked`, `binned` and `classes`. They use only
the part of Polars' API that Narwhals mirrors. `table.Table` lists the few steps that each engine
does in its own way. `finish` then applies the metrics' formulas, and `uncertainty`.
"""
