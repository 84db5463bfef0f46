"""pandas' intervals and periods, which Polars holds as pairs and ordinals, as people know them."""

import polars as pl


def spelt_out(result: pl.DataFrame) -> pl.DataFrame:
    """With such columns as text: `(18, 65]`, `2024-01`."""
    return result.with_columns(
        _text(keys) for keys in result if isinstance(keys.dtype, pl.Extension)
    )


def _text(keys: pl.Series) -> pl.Series:
    stored = keys.ext.storage()
    try:
        written = iter(keys.filter(stored.is_not_null()).to_pandas())
    except ImportError:  # a file that pandas wrote, read where it is not installed
        written = iter(stored.drop_nulls())
    cells = [None if is_null else str(next(written)) for is_null in stored.is_null()]
    return pl.Series(keys.name, cells, pl.String)
