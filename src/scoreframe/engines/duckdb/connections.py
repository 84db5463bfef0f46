"""Where a query runs: on a relation's own connection, or on one of ours that is fed Arrow."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import polars as pl

from scoreframe.engines.duckdb import macros
from scoreframe.engines.duckdb.calls import literal
from scoreframe.errors import InputError

TABLE = f"_sf_rows_{os.urandom(8).hex()}"  # what a query calls the rows, and no user's table is


def run_on_relation(relation: Any, query: str) -> pl.DataFrame:
    # A relation offers no way to its connection but `query`, which makes a view of it.
    def execute(statement: str) -> Any:
        return relation.query(TABLE, statement)

    # Asked every time, since a rollback removes the macros.
    marks = "SELECT macro_definition FROM duckdb_functions() WHERE function_name = '_sf_checksum'"
    try:
        if execute(marks).fetchall() != [(literal(macros.checksum()),)]:
            for statement in macros.temporary_statements():
                execute(statement)
        return pl.DataFrame(execute(query).to_arrow_table())
    finally:
        with suppress(duckdb.Error):  # an aborted transaction takes the view with it
            execute(f"DROP VIEW {TABLE}")


def is_aborted(relation: Any) -> bool:
    """Whether an error has ended the transaction that is open on the relation's connection."""
    try:
        relation.query(TABLE, f"DROP VIEW {TABLE}")
    except duckdb.TransactionException:
        return True
    return False


@contextmanager
def own(memory_limit: str | None, *, may_spill: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    with _private(memory_limit) if may_spill else _shared(os.getpid()).cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        yield connection


def run_on_rows(connection: duckdb.DuckDBPyConnection, rows: Any, query: str) -> pl.DataFrame:
    """`rows` are a LazyFrame, or a relation of another connection."""
    if isinstance(rows, pl.LazyFrame):
        # Unless it computes something, Polars queues dozens of a file's whole row groups.
        connection.register(TABLE, Batches(rows.with_columns(_sf_unread=True)))
    else:
        connection.register(TABLE, rows.to_arrow_reader())
    # As a relation, the query would be planned twice, which is most of the time for small data.
    connection.execute(f"CREATE OR REPLACE TEMP TABLE _sf_answer AS {query}")
    return pl.DataFrame(connection.table("_sf_answer").to_arrow_table())


@cache
def usable_memory() -> int:
    """DuckDB's default limit in bytes: 80% of the machine's memory, or of a container's."""
    with duckdb.connect() as connection:
        query = "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
        return int(connection.sql(query).fetchall()[0][0])


@dataclass(frozen=True)
class Batches:
    """A LazyFrame as an Arrow stream that starts afresh for each scan."""

    frame: pl.LazyFrame

    def __arrow_c_schema__(self) -> object:
        return self.frame.collect_schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches: Any = self.frame.collect_batches(maintain_order=False, lazy=True)
        return batches.__arrow_c_stream__(requested_schema)


@cache
def _shared(_process: int) -> duckdb.DuckDBPyConnection:
    """Loading the macros takes longer than a small query. A forked process must load its own."""
    spill = os.path.join(tempfile.gettempdir(), f"scoreframe-{os.urandom(8).hex()}")  # noqa: PTH118
    return macros.register(duckdb.connect(config={"temp_directory": spill}), persistent=True)


@contextmanager
def _private(memory_limit: str | None) -> Iterator[duckdb.DuckDBPyConnection]:
    with (
        tempfile.TemporaryDirectory(prefix="scoreframe-") as spill,
        duckdb.connect(config={"temp_directory": spill}) as connection,
    ):
        macros.register(connection)
        try:
            if memory_limit is not None:
                connection.execute(f"SET memory_limit = {literal(str(memory_limit))}")
        except (duckdb.ParserException, duckdb.InvalidInputException):
            raise InputError(
                f"memory_limit is {memory_limit!r}, but must be a size such as '2GB'"
            ) from None
        yield connection
