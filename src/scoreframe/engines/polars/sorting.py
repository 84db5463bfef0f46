"""Sort each segment by score. Plain integers sort several times faster than rows do, so whatever
has to travel with a score is packed into the low bits of one integer.
"""

from collections.abc import Sequence

import polars as pl

_PACKED = pl.col("packed")


def sort_segments(
    frame: pl.DataFrame, keys: Sequence[str], payload: pl.Expr, bits: int
) -> tuple[pl.DataFrame, pl.LazyFrame]:
    """Each segment's keys, and the rows from each segment's highest `ordinal` down.

    A row has `segment`, its position among the keys, an `ordinal` that ties as the first did, and
    its `payload`, which is a whole number below 2**bits.
    """
    ordinal, dtype = _with_room(frame["ordinal"], bits)
    rows = frame.lazy().select(*keys, packed=ordinal.cast(dtype) * 2**bits + payload.cast(dtype))
    if keys:
        lists = rows.group_by(keys).agg(_PACKED).collect(engine="in-memory")
        segments, numbered = lists.select(keys), lists.lazy().drop(keys).with_row_index("segment")
        ordered = numbered.with_columns(_PACKED.list.sort(descending=True)).collect(
            engine="streaming"
        )
        flat = ordered.lazy().explode("packed", empty_as_null=False)
    else:
        segments = pl.DataFrame()
        flat = rows.select(_PACKED.sort(descending=True), segment=pl.lit(0, pl.get_index_type()))
    mask = pl.lit(2**bits - 1, dtype)
    payload = (_PACKED & mask).cast(pl.UInt32 if bits <= 32 else pl.UInt64)
    return segments, flat.select("segment", ordinal=_PACKED | mask, payload=payload)


def _with_room(ordinals: pl.Series, bits: int) -> tuple[pl.Expr, pl.DataType]:
    """The ordinals, and the narrowest type that holds them shifted by `bits`.

    Int64 has one bit to spare for every float between -2 and 2.
    """
    limits: list[int] = [end for end in (ordinals.min(), ordinals.max()) if isinstance(end, int)]
    needed = max((end.bit_length() for end in limits), default=0) + bits
    if needed < 128:
        return pl.col("ordinal"), pl.Int64() if needed < 64 else pl.Int128()
    return pl.col("ordinal").rank("dense"), pl.Int128()


def ends(name: str) -> pl.Expr:
    """Whether a sorted row is the last with its value in this column."""
    return pl.col(name).ne_missing(pl.col(name).shift(-1))


def of_own_class(laid: pl.DataFrame, ordered: pl.DataFrame) -> pl.Series:
    """Each sorted row's position in `laid`: the runs' terms for negatives, then for positives."""
    offset = pl.col("is_positive").cast(pl.get_index_type()) * (laid.height // 2)
    return ordered.select(run_number() + offset).to_series()


def run_number() -> pl.Expr:
    return pl.col("ends_run").shift(1, fill_value=False).cum_sum()
