"""Read a summary from a frame, a path or a table, and refuse what is none."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.monitor import format, locks, periods
from scoreframe.monitor.format import Settings
from scoreframe.sources import as_files, open_source
from scoreframe.sources.source import Role, Source, Wanted
from scoreframe.tables import arguments


@dataclass(frozen=True)
class Summary:
    rows: pl.DataFrame  # with `key_0`..., and each period's number as `period`
    names: Mapping[str, str]  # the user's name for each key
    restored: Mapping[str, pl.Expr]  # each key as the data has it
    settings: Settings

    @property
    def every(self) -> str:
        return self.settings.every

    @property
    def span(self) -> tuple[int, int]:
        """The first and the last period."""
        ends = self.rows.select(first=pl.col("period").min(), last=pl.col("period").max())
        first, last = ends.fill_null(0).row(0)
        return first, last


def load(data: Any, by: Any, sums: Iterable[str]) -> Summary:
    """With these keys, or all for `...`, and these sums."""
    with locks.reading(data):
        source = _opened(data)
        settings = _settings(source)
        chosen = _chosen(by, settings, source.columns())
        names = {f"key_{place}": name for place, name in enumerate(chosen)}
        own = dict.fromkeys(["period", *format.PLACES, "n_unscored", *sums])
        rows = _read(source, {name: name for name in own} | names)
    _require_no_gaps(rows)
    restored = {key: pl.col(key) for key in names}
    for key in names:
        if isinstance(dtype := rows.schema[key], pl.Extension):
            rows = rows.with_columns(pl.col(key).ext.storage())
            restored[key] = pl.col(key).ext.to(dtype)
    return Summary(_numbered(rows, settings.every), names, restored, settings)


def _role(name: str) -> Role:
    if name in format.DTYPES and format.DTYPES[name].is_numeric():
        return "number"
    return "time" if name == "period" else "key"


def _opened(data: Any) -> Source:
    """Fit to be read several times. A stream is not, and a table elsewhere is downloaded once."""
    source = open_source(data, ["summary_version"])
    format.require_columns(["summary_version"], source.columns())
    if as_files(data) or isinstance(data, pl.DataFrame | pl.LazyFrame):
        return source
    names = {f"column_{place}": name for place, name in enumerate(source.columns())}
    table, home, dtypes, _ = source.select({a: Wanted(n, _role(n)) for a, n in names.items()})
    if home != "polars":
        table = (table.pl() if home == "duckdb" else table.fetch(table.frame)).cast(dtypes)
    return open_source(table.select(source.restoring(a, n).alias(n) for a, n in names.items()), ())


def _read(source: Source, names: Mapping[str, str], *, distinct: bool = False) -> pl.DataFrame:
    """These columns by their aliases, in the format's types, which a store may have changed."""
    format.require_columns(names.values(), source.columns())
    frame = source.select({alias: Wanted(name, _role(name)) for alias, name in names.items()}).data
    if distinct:  # of neighbours first, which is far cheaper than hashing every row
        changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
        frame = frame.filter(changes | (pl.int_range(pl.len()) == 0)).unique(maintain_order=True)
    dtypes = {alias: format.DTYPES[alias] for alias in names if alias in format.DTYPES}
    with source.reading():
        rows: pl.DataFrame = frame.collect()
    try:
        return rows.cast(dtypes)  # type: ignore[arg-type]
    except pl.exceptions.InvalidOperationError as error:
        raise InputError(f"the data is not a summary: {str(error).splitlines()[0]}") from None


def _settings(source: Source) -> Settings:
    # First, since a later version may have other columns.
    versions = _read(source, {"version": "summary_version"}, distinct=True)
    format.require_known_version(versions.to_series())
    format.require_columns(format.COLUMNS, source.columns())
    found = _read(source, {name: name for name in format.SETTINGS}, distinct=True)
    if found.is_empty():  # a summary of no rows, which has nowhere to keep its settings
        keys = tuple(name for name in source.columns() if name not in format.COLUMNS)
        return Settings(
            keys, "1h" if source.schema()["period"] != pl.Date else "1d", 4, "", None, None
        )
    first, *others = map(Settings.of_row, found.rows())
    for other in others:
        first.require_same(other)
    return first


def _chosen(by: Any, settings: Settings, columns: Sequence[str]) -> list[str]:
    if by is ...:
        format.require_columns(settings.keys, columns)
        return [name for name in columns if name in settings.keys]
    chosen = [name for name in arguments.names("by", by) if name != "model"]
    for name in chosen:
        if name == "period":
            raise InputError(f"for a row in each period, pass window={settings.every!r}, not by=")
        if name not in settings.keys:
            raise errors.unknown_name("summary key", name, settings.keys)
    return chosen


def _require_no_gaps(rows: pl.DataFrame) -> None:
    for column in rows.drop("model", "bin", "w_score", "^key_.*$", strict=False):
        if column.has_nulls():
            raise InputError(
                f"the summary's {column.name} holds a null, which summarize never gives"
            )
    if (rows["bin"].fill_nan(None).is_null() & (rows["n_unscored"] == 0)).any():
        raise InputError("the summary has scored rows in no bin, which summarize never gives")


def _numbered(rows: pl.DataFrame, every: str) -> pl.DataFrame:
    period, dtype = pl.col("period"), rows.schema["period"]
    if dtype not in (pl.Date, pl.Datetime):
        raise InputError(f"the summary's period has type {dtype}; cast it to a date or time")
    hours = periods.ticks(period, dtype, "1h")
    number = periods.number(periods.ticks(period, dtype, every), every)
    starts = periods.start(number, every).cast(pl.Datetime("us"))
    distinct = rows.select(period.unique())
    if (moved := distinct.filter(periods.ticks(starts, pl.Datetime("us"), "1h") != hours)).height:
        raise InputError(
            f"the summary's period holds {moved.item(0, 0)}, where no period of {every!r} starts; "
            "was it moved to another time zone?"
        )
    return rows.with_columns(period=number)
