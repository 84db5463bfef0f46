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
    """A Parquet file of `times` blocks of rows."""
    path, schema = Path(folder, f"{times}.parquet"), workloads.binary(1).to_arrow().schema
    with pyarrow.parquet.ParquetWriter(path, schema) as parquet:
        for seed in range(times):
            parquet.write_table(workloads.binary(rows, seed=seed).to_arrow())
    return path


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
        for engine in ("polars", "duckdb"):
            row(engine, *(_measured(f, _UNRANKED, by="g", engine=engine) for f in (small, large)))

        limited = partial(evaluate, large, EIGHT, memory_limit="2GB")
        ways = {
            '`memory_limit="2GB"`': limited,
            "the same, first release": partial(_as_released, limited),
            '`engine="auto"`': partial(evaluate, large, EIGHT),
        }
        heading(f"Eight metrics, {10 * rows:,} Parquet rows", *ways, "Lead over the release")
        for title, by in (("no segments", ()), ("1,000 segments", "g")):
            found = {way: alone(timed, partial(work, by=by)) for way, work in ways.items()}
            require_agreement(found)
            row(title, *found.values(), lead(found, *list(ways)[:2]))
