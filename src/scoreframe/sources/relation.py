"""A DuckDB relation, which stays on its own connection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from scoreframe.engines.duckdb.text import quoted
from scoreframe.sources.source import Selection, Source, Wanted


@dataclass(frozen=True)
class RelationSource(Source):
    relation: Any

    def columns(self) -> Sequence[str]:
        return list(self.relation.columns)

    def schema(self) -> pl.Schema:
        return _schema(self.relation)

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        columns = (f"{quoted(column.name)} AS {alias}" for alias, column in wanted.items())
        projected = self.relation.project(", ".join(columns))
        return Selection(projected, "duckdb", _schema(projected))


def _schema(relation: Any) -> pl.Schema:
    """From the types alone: running the relation, even for no rows, would use up a stream."""
    import duckdb

    nulls = ", ".join(f"NULL::{_plain(kind)} AS c{n}" for n, kind in enumerate(relation.types))
    with duckdb.connect() as scratch:
        dtypes = scratch.sql(f"SELECT {nulls}").pl().dtypes
    return pl.Schema(
        # Arrow has no enum, whose order must decide how its values sort.
        (name, pl.Enum(dict(kind.children)["values"]) if kind.id == "enum" else dtype)
        for name, kind, dtype in zip(relation.columns, relation.types, dtypes, strict=True)
    )


def _plain(kind: Any) -> str:
    return "VARCHAR" if kind.id == "enum" else str(kind)
