"""Vega-Lite specifications of the table functions' results, as plain dictionaries.

A chart's data has columns of our own naming, since Vega-Lite would parse a user's column name.
"""
