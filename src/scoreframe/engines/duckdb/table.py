"""Rows for DuckDB, and one statement that runs a table function's macro calls over them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import polars as pl

from scoreframe.compute import audit
from scoreframe.compute.query import Query
from scoreframe.engines.duckdb import connections
from scoreframe.engines.duckdb.text import literal
from scoreframe.errors import InputError

INPUT = "_sf_input"  # the table that macro calls name


@dataclass(frozen=True)
class DuckTable:
    data: Any  # a LazyFrame or a relation
    memory_limit: str | None
    is_on_disk: bool
    is_sorted_later: bool

    def run(
        self,
        query: Query,
        calls: Sequence[str],
        together: Sequence[Sequence[str]],
        *,
        is_hard: bool = False,
    ) -> list[pl.DataFrame]:
        """Each call's result, with nulls for the keys that it does not use.

        `together` lists the sets of columns that are measured on the same rows. All calls are one
        statement, so that the data is read once: a relation may stand on a one-shot stream.
        """
        parts = [*calls, *_audit_sql(query, together, is_hard=is_hard)]
        # Holding the rows for a second pass would take memory that grows with the files.
        streams = self.is_on_disk and not self.is_sorted_later
        union = " UNION ALL BY NAME ".join(
            f"SELECT {position} AS part, * FROM {part}" for position, part in enumerate(parts)
        )
        held = "NOT MATERIALIZED" if streams else ""
        result = self._execute(query, f"WITH {INPUT} AS {held} (FROM {connections.TABLE}) {union}")
        found = [result.filter(part=position) for position in range(len(parts))]
        if len(parts) > len(calls):
            _review(query, found.pop().row(0, named=True), is_hard=is_hard)
        keys = [_restored(key, query.dtypes[key], result.schema[key]) for key in query.keys]
        return [part.with_columns(keys) for part in found]

    def _execute(self, query: Query, statement: str) -> pl.DataFrame:
        try:
            if not isinstance(self.data, pl.LazyFrame):
                return connections.run_on_relation(self.data, statement, self.memory_limit)
            frame = self.data.select(_portable(*column) for column in query.dtypes.items())
            may_spill = self.is_on_disk or self.memory_limit is not None
            return connections.run_on_frame(
                frame, statement, self.memory_limit, may_spill=may_spill
            )
        except duckdb.Error as error:
            if message := str(error).partition("scoreframe: ")[2]:
                raise InputError(_in_python_terms(message, query)) from None
            raise


def _portable(name: str, dtype: pl.DataType) -> pl.Expr:
    """The column in a type that DuckDB reads, and gives back, without loss."""
    column, is_key = pl.col(name), name.startswith("key_")
    if dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if dtype in (pl.Int128, pl.UInt128):
        return column.cast(pl.String if is_key else pl.Decimal(38, 0))
    if dtype in (pl.Float16, pl.Null):
        return column.cast(pl.Float32)
    return column.to_physical() if is_key and dtype.is_temporal() else column


def _restored(key: str, dtype: pl.DataType, found: pl.DataType) -> pl.Expr:
    if dtype == pl.Null:
        return pl.lit(None).alias(key)
    return (pl.col(key).cast(pl.String) if found == pl.Categorical else pl.col(key)).cast(dtype)


def _in_python_terms(message: str, query: Query) -> str:
    """The macros know only the engines' names for the columns, and spell arguments as SQL does."""

    def title(match: re.Match[str]) -> str:
        return query.title(match[1]) if match[1] in query.names else match[0]

    message = re.sub(r"\b(?:label|score|prediction|probability|weight) '(\w+)'", title, message)
    return re.sub(r" :=( (?='))?", "=", message).replace(" (sf_multiclass_evaluate)", "")


def _audit_sql(query: Query, together: Sequence[Sequence[str]], *, is_hard: bool) -> list[str]:
    """What Python checks over the whole input, if there is anything."""

    def used(columns: Sequence[str]) -> str:
        weight = "weight" if query.is_weighted else "1"
        return "(" + " AND ".join(f"_sf_is_used(label, {name}, {weight})" for name in columns) + ")"

    any_used, positive = f"({' OR '.join(map(used, together))})", literal(query.positive)
    found = {}
    if query.positive is not None:
        coded = [("label", any_used)]
        if is_hard:
            coded += [(name, used(columns)) for columns in together for name in columns]
        found["others"] = " || ".join(
            f"_sf_other_classes({name}, {where}, {positive})" for name, where in coded
        )
        found["positive_rows"] = (
            f"count(*) FILTER ({any_used} AND _sf_is_positive(label, {positive}))"
        )
    if audit.may_be_uneven(together):
        all_used = " AND ".join(map(used, together))
        found["uneven_rows"] = f"count(*) FILTER ({any_used} AND NOT ({all_used}))"
    columns = ", ".join(f"{value} AS {name}" for name, value in found.items())
    return [f"(SELECT {columns} FROM {INPUT})"] if found else []


def _review(query: Query, found: Mapping[str, Any], *, is_hard: bool) -> None:
    if query.positive is not None:
        coded = ["label", *query.models] if is_hard else ["label"]
        audit.require_one_other_class(query, coded, found["others"])
        if not found["positive_rows"]:
            audit.warn_absent_positive(query)
    if found.get("uneven_rows"):
        audit.warn_uneven_models(found["uneven_rows"])
