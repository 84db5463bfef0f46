"""The definition of each metric, which every engine, the SQL files and the docs read."""
