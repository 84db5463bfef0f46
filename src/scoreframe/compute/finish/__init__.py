"""Turn the sums of the Polars and warehouse engines into result tables."""
