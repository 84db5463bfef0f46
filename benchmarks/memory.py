"""Files of up to ten times the usual rows: streaming without a sort, and spilling with one."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet

from benchmarks import released, workloads
from benchmarks.measure import alone, heading, lead, require_agreement, row, timed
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
    import scoreframe as sf

    return sf.evaluate(path, "y", "s0", metrics=metrics, **options).select(metrics).to_numpy()


def _as_released(work, **options):
    return released.call(partial(work, **options))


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

        limited = partial(evaluate, large[0], EIGHT, memory_limit="2GB")
        ways = {
            '`memory_limit="2GB"`': limited,
            "the same, first release": partial(_as_released, limited),
            '`engine="auto"`': partial(evaluate, large[0], EIGHT),
        }
        heading(f"Eight metrics, {10 * rows:,} Parquet rows", *ways, "Lead over the release")
        for title, by in (("no segments", ()), ("1,000 segments", "g")):
            found = {way: alone(timed, partial(work, by=by)) for way, work in ways.items()}
            require_agreement(found)
            row(title, *found.values(), lead(found, *list(ways)[:2]))
