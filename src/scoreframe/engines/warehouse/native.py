"""The few steps that Narwhals lacks, in each library's own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl
import pyarrow as pa

_POSTGRES_SETTINGS = """
    SET LOCAL parallel_tuple_cost = 0.01;  -- or the planner keeps a large sort in one process
    SET LOCAL jit = off;                   -- compiling so many sums takes longer than it saves
    SET LOCAL extra_float_digits = 3;      -- floats come back whole
"""
# For rows that the query has put in the order of their keys.
_POSTGRES_RANKING_SETTINGS = """
    SET LOCAL enable_hashagg = off;  -- it would hash the scores, and then have to sort them too
    SET LOCAL enable_sort = off;     -- which leaves the incremental sort, of one segment at a time
"""


@dataclass(frozen=True, eq=False)
class Spark:
    source: Any
    dialect = "spark"

    def select(self, names: Mapping[str, str]) -> Any:
        """These columns, each under its alias. By position, since Spark parses a name."""
        columns = self.source.columns
        numbered = self.source.toDF(*(f"column_{n}" for n in range(len(columns))))
        return nw.from_native(numbered).select(
            **{alias: f"column_{columns.index(name)}" for alias, name in names.items()}
        )

    def schema(self, frame: Any) -> pl.Schema:
        from pyspark.sql.pandas.types import to_arrow_schema

        return pl.Schema(to_arrow_schema(frame.to_native().schema, timezone="UTC"))

    def logarithms(self, frame: Any, names: Sequence[str]) -> Any:
        return frame.with_columns(nw.col(*names).log())

    def quantiles(self, frame: Any, name: str, shares: list[float]) -> list[float]:
        return list(frame.to_native().approxQuantile(name, shares, shares[0] / 4))

    def to_arrow(self, frame: Any) -> Any:
        return frame.to_native().toArrow()


@dataclass(frozen=True, eq=False)
class Ibis:
    source: Any

    @cached_property
    def dialect(self) -> str:
        return str(self.source.get_backend().name)

    def select(self, names: Mapping[str, str]) -> Any:
        columns = {alias: self.source[name] for alias, name in names.items()}
        as_text = {
            alias: column.cast("string")
            for alias, column in columns.items()
            if column.type().is_uuid() or column.type().is_unknown()  # such as an enum
        }
        return nw.from_native(self.source.select(**(columns | as_text)))

    def schema(self, frame: Any) -> pl.Schema:
        return pl.Schema(frame.to_native().schema().to_pyarrow())

    def logarithms(self, frame: Any, names: Sequence[str]) -> Any:
        # Narwhals names a base, which makes PostgreSQL compute in NUMERIC.
        table = frame.to_native()
        return nw.from_native(table.mutate(**{name: table[name].ln() for name in names}))

    def quantiles(self, frame: Any, name: str, shares: list[float]) -> list[float]:
        """None from a backend that has no such function."""
        from ibis.expr.operations import ApproxMultiQuantile, ApproxQuantile

        table, has = frame.to_native(), self.source.get_backend().has_operation
        if has(ApproxMultiQuantile):
            edges = table.aggregate(edges=table[name].approx_quantile(shares))
            return list(self.to_arrow(nw.from_native(edges))["edges"][0].as_py() or [])
        if not has(ApproxQuantile):
            return []
        each = {f"edge_{n}": table[name].approx_quantile(share) for n, share in enumerate(shares)}
        return [edge[0].as_py() for edge in self.to_arrow(nw.from_native(table.aggregate(**each)))]

    def to_arrow(self, frame: Any) -> Any:
        from scoreframe.engines.warehouse import portable

        query = portable.rewritten(frame.to_native(), self.source, self.dialect)
        if self.dialect == "postgres":
            return _from_postgres(query, self.source)
        schema = query.schema()
        stand_ins = {
            name: stand_in
            for name, dtype in schema.items()
            if (stand_in := _stand_in(dtype, self.dialect))
        }
        if not stand_ins:
            return query.to_pyarrow(limit=None)
        return query.cast(stand_ins).to_pyarrow(limit=None).cast(schema.to_pyarrow())


def _stand_in(dtype: Any, dialect: str) -> str | None:
    """The type to fetch a column in, where Ibis cannot read its own."""
    if dialect == "clickhouse" and dtype.is_boolean():  # a condition arrives as a number
        return "int8"
    # Ibis reads these with pandas, which turns decimals, and integers beside a null, to floats.
    if dialect in ("sqlite", "mysql") and dtype.is_numeric() and not dtype.is_floating():
        return "string"
    return None


def _from_postgres(query: Any, source: Any) -> Any:
    """Ibis reads through a cursor, for which PostgreSQL never plans more than one process."""
    from ibis.expr.operations import InMemoryTable, ScalarUDF, Sort

    functions = query.op().find(ScalarUDF)
    has_own_code = any(one.__input_type__.name != "BUILTIN" for one in functions)
    if has_own_code or query.op().find(InMemoryTable):  # which Ibis must send first
        return query.to_pyarrow(limit=None)
    backend, schema = query.get_backend(), query.schema()
    with backend.con.transaction(force_rollback=True):  # which undoes the settings
        backend.con.execute(_POSTGRES_SETTINGS)
        if query.op().find(Sort, filter=lambda node: node != source.op()):
            backend.con.execute(_POSTGRES_RANKING_SETTINGS)
        rows = backend.con.execute(backend.compile(query, limit=None)).fetchall()
    return pa.Table.from_struct_array(pa.array(rows, schema.as_struct().to_pyarrow()))


Native = Spark | Ibis
