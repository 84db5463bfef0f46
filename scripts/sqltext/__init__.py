"""The text of the SQL files that `scripts.write_sql` writes."""
