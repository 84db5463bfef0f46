"""Rows for DuckDB, and running a table function's macro calls over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import polars as pl

from scoreframe.compute.query import Query
from scoreframe.engines.duckdb import connections
from scoreframe.engines.duckdb.audit import Audit
from scoreframe.engines.duckdb.text import INPUT
from scoreframe.errors import InputError

_WIDEST: dict[object, str] = {pl.Int128(): "HUGEINT", pl.UInt128(): "UHUGEINT"}  # Arrow has neither
_ABORTED = ". DuckDB has aborted the connection's open transaction, so roll it back"


class Call(NamedTuple):
    """A query of the table `INPUT`."""

    sql: str
    models: Sequence[str]  # the only models' columns that it reads


@dataclass(frozen=True)
class DuckTable:
    data: Any  # a LazyFrame or a relation
    memory_limit: str | None
    is_large_file: bool

    def batches(self, models: Sequence[str]) -> list[list[str]]:
        """The models of each call that sorts. Alone, each frees its memory for the next."""
        return [[one] for one in models] if isinstance(self.data, pl.LazyFrame) else [list(models)]

    def run(self, query: Query, calls: Sequence[Call], audit: Audit) -> list[pl.DataFrame]:
        """Each call's result."""
        audits = [Call(audit.sql, query.models)] if audit.sql else []
        run = self._on_frame if isinstance(self.data, pl.LazyFrame) else self._on_relation
        try:
            found = run(query, [*calls, *audits])
        except duckdb.Error as error:
            raise self._explained(error) from None
        if audits:
            audit.review(found.pop().row(0, named=True))
        return [
            part.with_columns(_restored(key, query, part) for key in query.keys) for part in found
        ]

    def _on_frame(self, query: Query, calls: Sequence[Call]) -> list[pl.DataFrame]:
        frame = self.data.select(_portable(*column) for column in query.dtypes.items())
        may_spill = self.is_large_file or self.memory_limit is not None
        if len(calls) > 1 and not may_spill:
            frame = frame.collect().lazy()
        found = []
        with connections.own(self.memory_limit, may_spill=may_spill) as connection:
            for sql, models in calls:
                read = {
                    n: t for n, t in query.dtypes.items() if n in models or n not in query.models
                }
                columns = ", ".join(_widened(*column) for column in read.items())
                statement = f"WITH {INPUT} AS (SELECT {columns} FROM {connections.TABLE}) {sql}"
                found.append(connections.run_on_rows(connection, frame.select(*read), statement))
        return found

    def _on_relation(self, query: Query, calls: Sequence[Call]) -> list[pl.DataFrame]:
        """All calls are one statement, since a relation may stand on a one-shot stream."""
        union = " UNION ALL BY NAME ".join(
            f"SELECT {position} AS part, * FROM ({call.sql})" for position, call in enumerate(calls)
        )
        # Text is compared as it is, whatever the connection's collation.
        columns = ", ".join(
            f"{name} COLLATE C AS {name}" if str(kind) == "VARCHAR" else name
            for name, kind in zip(self.data.columns, self.data.types, strict=True)
        )
        statement = f"WITH {INPUT} AS (SELECT {columns} FROM {connections.TABLE}) {union}"
        if self.memory_limit is None:
            result = connections.run_on_relation(self.data, statement)
        else:  # a limit would hold for the user's whole database
            with connections.own(self.memory_limit, may_spill=True) as connection:
                result = connections.run_on_rows(connection, self.data, statement)
        return [result.filter(part=position).drop("part") for position in range(len(calls))]

    def _explained(self, error: duckdb.Error) -> Exception:
        """A broken rule as an `InputError`, with arguments spelt as Python spells them."""
        message = str(error).partition("scoreframe: ")[2].partition("\n' to BOOL")[0]
        if not message:
            return error
        is_aborted = not isinstance(self.data, pl.LazyFrame) and connections.is_aborted(self.data)
        return InputError(
            message.replace(" := '", "='").replace(" :=", "=") + _ABORTED * is_aborted
        )


def _portable(name: str, dtype: pl.DataType) -> pl.Expr:
    """The column in a type that DuckDB reads, and gives back, without loss."""
    column = pl.col(name)
    if dtype in (pl.Categorical, pl.Enum, *_WIDEST):
        return column.cast(pl.String)
    if dtype in (pl.Float16, pl.Null):
        return column.cast(pl.Float32)
    return column.to_physical() if name.startswith("key_") and dtype.is_temporal() else column


def _widened(name: str, dtype: pl.DataType) -> str:
    is_wide = dtype in _WIDEST and not name.startswith("key_")
    return f"{name}::{_WIDEST[dtype]} AS {name}" if is_wide else name


def _restored(key: str, query: Query, result: pl.DataFrame) -> pl.Expr:
    if query.dtypes[key] == pl.Null:
        return pl.lit(None).alias(key)
    column = pl.col(key).cast(pl.String) if result.schema[key] == pl.Categorical else pl.col(key)
    return column.cast(query.dtypes[key])
