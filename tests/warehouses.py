"""Real warehouses for the tests and the benchmark: a PostgreSQL server, and Spark in local mode.

The fixtures `postgres` and `spark` are callables that upload a Polars frame.
"""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest

POSTGRES_PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
POSTGRES_TYPES = {
    pl.Boolean: "boolean",
    pl.Int8: "smallint",
    pl.Int16: "smallint",
    pl.Int32: "integer",
    pl.Int64: "bigint",
    pl.Float32: "real",
    pl.Float64: "double precision",
    pl.String: "text",
    pl.Date: "date",
}


def _in_warehouse_types(frame):
    """Neither warehouse has unsigned or categorical columns, or a column of no type."""
    return frame.cast(
        {
            pl.selectors.by_dtype(pl.UInt8, pl.UInt16, pl.UInt32): pl.Int64,
            pl.selectors.by_dtype(pl.UInt64, pl.Int128): pl.Decimal(38, 0),
            pl.selectors.categorical() | pl.selectors.enum(): pl.String,
            pl.selectors.by_dtype(pl.Null): pl.Int32,
        }
    )


def _postgres_type(dtype):
    if dtype == pl.Decimal:
        return f"numeric({dtype.precision}, {dtype.scale})"
    if dtype == pl.Datetime:
        return "timestamptz" if dtype.time_zone else "timestamp"
    return POSTGRES_TYPES[dtype.base_type()]


class Postgres:
    user, password, database = "analyst", "correct-horse-7", "postgres"

    def __init__(self, port):
        import ibis

        self.port = port
        self.url = f"postgres://{self.user}:{self.password}@127.0.0.1:{port}/{self.database}"
        self.backend = ibis.connect(self.url)
        self._names = (f"uploaded_{number}" for number in itertools.count())

    def __call__(self, frame, name=None):
        from psycopg import sql

        frame, name = _in_warehouse_types(frame), name or next(self._names)
        table = sql.Identifier(name)
        columns = sql.SQL(", ").join(
            sql.SQL("{} {}").format(sql.Identifier(column), sql.SQL(_postgres_type(dtype)))
            for column, dtype in frame.schema.items()
        )
        with self.backend.begin() as cursor:
            cursor.execute(sql.SQL("CREATE TABLE {} ({})").format(table, columns))
            with cursor.copy(sql.SQL("COPY {} FROM STDIN (FORMAT csv)").format(table)) as copy:
                for chunk in frame.iter_slices(100_000):
                    copy.write(chunk.write_csv(include_header=False))
            cursor.execute(sql.SQL("ANALYZE {}").format(table))
        return self.backend.table(name)


class Spark:
    def __init__(self, session):
        self.session = session

    def __call__(self, frame):
        rows = _in_warehouse_types(frame).to_arrow(compat_level=pl.CompatLevel.oldest())
        names = [f"column_{position}" for position in range(frame.width)]
        return self.session.createDataFrame(rows.rename_columns(names)).toDF(*frame.columns)


def _free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def postgres_server(settings=""):
    owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [POSTGRES_PROGRAMS / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        if owner:
            shutil.chown(folder, owner)
        Path(folder, "password").write_text(Postgres.password)
        account = [f"--username={Postgres.user}", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *account, "--encoding=UTF8", "--no-locale", "--no-sync")
        port = _free_port()
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off {settings}"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield Postgres(port)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def spark_session(master, settings):
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        quiet = {
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": folder,
        }
        with SparkSession.builder.master(master).config(map=quiet | settings).getOrCreate() as live:
            yield live


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("ibis.backends.postgres", reason="needs the ibis extra and psycopg")
    if POSTGRES_PROGRAMS is None:
        pytest.skip("needs a PostgreSQL server: apt-get install postgresql")
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
def spark():
    pytest.importorskip("pyspark", reason="needs the spark extra")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("needs Java: apt-get install default-jre-headless")
    settings = {
        "spark.default.parallelism": "3",
        "spark.sql.shuffle.partitions": "3",
        # Keep even tiny tables in several partitions.
        "spark.sql.execution.arrow.localRelationThreshold": "0",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "1000",
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        # Compiling each query costs more than running it on a few rows.
        "spark.sql.codegen.wholeStage": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with spark_session("local[2]", settings) as session:
        yield Spark(session)


@pytest.fixture
def closed_port():
    """A loopback port that is this test's own, where nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
