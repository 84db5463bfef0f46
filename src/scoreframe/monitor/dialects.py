"""The steps of a summary's scan that each warehouse takes in its own way."""

from typing import Any

import narwhals.stable.v2 as nw
import polars as pl


def with_ticks(frame: Any, dialect: str, dtype: pl.DataType, step: int) -> Any:
    """Add `tick`: the whole steps from 1970 to `time`, whatever the zone of the session."""
    rows = frame.to_native()
    if dialect == "spark":
        return nw.from_native(rows.selectExpr("*", f"floor({_in_spark(dtype)} / {step}) AS tick"))
    seconds = _in_ibis(rows["time"], dialect).cast("float64")
    return nw.from_native(rows.mutate(tick=(seconds / step).floor()))


def repeated(frame: Any, dialect: str, times: int) -> Any:
    """Each row this many times, numbered by `place`. Unlike a union, it reads the table once."""
    rows = frame.to_native()
    if dialect == "spark":
        return nw.from_native(rows.selectExpr("*", f"explode(sequence(0, {times - 1})) AS place"))
    import ibis

    places = ibis.union(*(ibis.literal(n, "int32").name("place").as_table() for n in range(times)))
    return nw.from_native(rows.cross_join(places).select(*rows.columns, "place"))


def with_rank(frame: Any, score: Any, cuts: pl.Series) -> Any:
    """In PostgreSQL, give a probability its `rank` among the cuts, in place of a `stand_in`.

    It would compute the stand-in's logarithm afresh for each mention, which is seven times.
    """
    import ibis

    rows = frame.with_columns(real=score.cast(nw.Float64)).to_native()
    listed = ibis.literal("{" + ",".join(map(repr, cuts)) + "}")
    is_probability = rows["real"].between(0, 1)
    return nw.from_native(
        rows.mutate(
            rank=is_probability.ifelse(_builtin("width_bucket", rows["real"], listed), None),
            stand_in=is_probability.ifelse(None, rows["stand_in"]),
        )
    )


def fenced(frame: Any) -> Any:
    """The same rows, in a subquery that PostgreSQL does not merge into the one that reads it.

    It then computes each term once and expects few groups. A quoted offset is a constant from the
    start, and only then does the planner let each process sum its own rows.
    """
    from ibis.expr.operations import SQLStringView

    rows = frame.to_native().alias("scoreframe_terms")
    view = SQLStringView(rows.op(), "SELECT * FROM scoreframe_terms OFFSET '0'", rows.schema())
    return nw.from_native(view.to_expr())


def _in_spark(dtype: pl.DataType) -> str:
    if getattr(dtype, "time_zone", None):
        return "unix_seconds(time)"
    days = "unix_date(CAST(time AS DATE))"
    return f"({days} * 86400L + {0 if dtype == pl.Date else 'hour(time)'} * 3600)"


def _in_ibis(time: Any, dialect: str) -> Any:
    import ibis

    is_timestamp = time.type().is_timestamp()
    if dialect == "postgres":  # its fastest way, and not limited to 32 bits
        return _builtin("date_part", ibis.literal("epoch"), time)
    if dialect == "clickhouse" and is_timestamp:  # its dates wrap around before 1970
        return _builtin("toInt64", time)
    if dialect == "sqlite":
        return time.epoch_seconds()
    if is_timestamp and time.type().timezone:
        return time.truncate("s").epoch_seconds()  # which some would round up
    days = (time.date() if is_timestamp else time).delta(ibis.date(1970, 1, 1), unit="day")
    hours = time.hour().cast("float64") if is_timestamp else 0
    return days.cast("float64") * 86400 + hours * 3600


def _builtin(name: str, *arguments: Any) -> Any:
    import ibis

    signature = [one.type() for one in arguments], "float64"
    stub = _of_one if len(arguments) == 1 else _of_two
    return ibis.udf.scalar.builtin(stub, name=name, signature=signature)(*arguments)


def _of_one(value: Any) -> None: ...
def _of_two(first: Any, second: Any) -> None: ...
