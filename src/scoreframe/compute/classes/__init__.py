"""The functions of any number of classes.

An engine counts `pairs` of classes, or `tags`. Polars turns those into `tallies` and their metrics.
`forecasts` reads probabilities, and `influence` hands every variance to the binary machinery.
"""
