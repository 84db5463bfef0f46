"""Spark beside MLlib's evaluator, and PostgreSQL beside downloading the table."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl

import scoreframe as sf
from benchmarks import contenders, workloads
from benchmarks.contenders import AUC
from benchmarks.measure import heading, require_agreement, row, timed
from scoreframe.engines.warehouse import native
from tests import servers
from tests.warehouses import Postgres


def evaluate(table, by=()):
    return sf.evaluate(table, "y", "s0", by=by, metrics=AUC).select(AUC).to_numpy()


def _spark(rows):
    import pyspark
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    os.environ.setdefault("SPARK_HOME", pyspark.__path__[0])  # the workers start from there
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    settings = {"spark.executor.memory": "4g", "spark.sql.shuffle.partitions": "8"}
    frame = workloads.binary(rows)
    with (
        TemporaryDirectory() as folder,
        servers.spark("local-cluster[2,1,4096]", settings) as session,
    ):
        for position, part in enumerate(frame.iter_slices(rows // 8)):
            part.write_parquet(Path(folder, f"{position}.parquet"))
        table = session.read.parquet(folder)
        evaluate(table.limit(100_000), "g")  # starts the workers
        mllib = BinaryClassificationEvaluator(labelCol="y", rawPredictionCol="s0", numBins=0)
        found = {
            "MLlib, `numBins=0`": timed(lambda: [[mllib.evaluate(table)]]),
            "scoreframe": timed(evaluate, table),
        }
        require_agreement(found)
        segmented = {"scoreframe, 1,000 segments": timed(evaluate, table, "g")}
        require_agreement(segmented | {"local": timed(contenders.evaluate, frame, AUC)})
    heading(f"ROC AUC of {rows:,} rows on Spark", "Time")
    for name, measured in (found | segmented).items():
        row(name, f"{measured.seconds:.1f} s")


def _downloaded(server, name, by):
    """By COPY, which is PostgreSQL's fastest way out."""
    columns = ", ".join(["y", "s0", *by])
    query = f"COPY (SELECT {columns} FROM {name}) TO STDOUT (FORMAT csv, HEADER)"
    text = subprocess.check_output(
        [servers.POSTGRES_PROGRAMS / "psql", server.url, "--command", query]
    )
    return contenders.scikit_learn(pl.read_csv(text), AUC)


def _rows_moved(table, by):
    sizes, fetch = [], native.Ibis.to_arrow

    def counted(self, frame):
        sizes.append((rows := fetch(self, frame)).num_rows)
        return rows

    with patch.object(native.Ibis, "to_arrow", counted):
        evaluate(table, by)
    return sum(sizes)


def _postgres(rows):
    heading(f"ROC AUC of {rows:,} rows in PostgreSQL", "scoreframe", "Download and scikit-learn")
    with servers.postgres("-c shared_buffers=2GB -c work_mem=512MB") as port:
        server = Postgres(port)
        table = server(workloads.binary(rows), "predictions")
        for by in ([], ["g"]):
            ours, theirs = timed(evaluate, table, by), timed(_downloaded, server, "predictions", by)
            require_agreement({"ours": ours, "theirs": theirs})
            row(
                "1,000 segments" if by else "no segments",
                f"{ours.seconds:.1f} s, {_rows_moved(table, by):,} rows moved",
                f"{theirs.seconds:.1f} s, {rows:,} rows moved",
            )


def run(rows):
    _postgres(rows // 2)
    _spark(rows * 2)
