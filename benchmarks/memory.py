"""Files of up to ten times the usual rows: streaming without a sort, and spilling with one."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

import scoreframe as sf
from benchmarks import workloads
from benchmarks.contenders import AUC
from benchmarks.measure import alone, heading, require_agreement, row, timed
from benchmarks.workloads import EIGHT

_UNRANKED = [name for name in EIGHT if name not in ("roc_auc", "average_precision")]


def _write(folder, rows, times):
    """A Parquet file and a CSV file of `times` blocks of rows."""
    paths = Path(folder, f"{times}.parquet"), Path(folder, f"{times}.csv")
    schema = workloads.binary(1).to_arrow().schema
    with pyarrow.parquet.ParquetWriter(paths[0], schema) as parquet, paths[1].open("wb") as csv:
        for seed in range(times):
            block = workloads.binary(rows, seed=seed)
            parquet.write_table(block.to_arrow())
            block.write_csv(csv, include_header=not seed)
    return paths


def evaluate(path, metrics, **options):
    return sf.evaluate(path, "y", "s0", metrics=metrics, **options).select(metrics).to_numpy()


def _measured(*arguments, **options):
    return alone(timed, partial(evaluate, *arguments, **options))


def run(rows):
    with TemporaryDirectory() as folder:
        small, large = (_write(folder, rows, times) for times in (1, 10))
        heading("No ranking metric, 1,000 segments", f"{rows:,} rows", f"{10 * rows:,} rows")
        for title, kind, engine in (
            ("Parquet on Polars", 0, "polars"),
            ("Parquet on DuckDB", 0, "duckdb"),
            ("CSV on Polars", 1, "polars"),
        ):
            files = (small[kind], large[kind])
            row(title, *(_measured(file, _UNRANKED, by="g", engine=engine) for file in files))

        ways = {
            '`memory_limit="2GB"`': {"memory_limit": "2GB"},
            '`engine="auto"`': {},
        }
        heading(f"{10 * rows:,} Parquet rows", *ways)
        for title, metrics, by in (
            ("ROC AUC, no segments", AUC, ()),
            ("eight, no segments", EIGHT, ()),
            ("eight, 1,000 segments", EIGHT, "g"),
        ):
            found = {way: _measured(large[0], metrics, by=by, **ways[way]) for way in ways}
            require_agreement(found)
            row(title, *found.values())
