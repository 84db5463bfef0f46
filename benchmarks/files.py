"""What reading CSV costs: beside Polars' own reader, in memory, and over many small files."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import scoreframe as sf
from benchmarks import workloads
from benchmarks.measure import alone, heading, require_agreement, row, timed
from benchmarks.workloads import EIGHT

_UNRANKED = [name for name in EIGHT if name not in ("roc_auc", "average_precision")]
_SMALL_FILE_ROWS = 100


def evaluate(data, metrics, by):
    return sf.evaluate(data, "y", "s0", by=by, metrics=metrics).select(metrics).to_numpy()


def read_first(path, metrics, by):
    return evaluate(pl.read_csv(path), metrics, by)


def _against_read_csv(folder, rows):
    frame = workloads.binary(rows)
    frame.write_csv(narrow := folder / "narrow.csv")
    frame.with_columns(g=pl.format("region {}", "g"), id=pl.int_range(rows), s1="s0").write_csv(
        texts := folder / "texts.csv"
    )
    heading(f"{rows:,} CSV rows", "`evaluate(path)`", "`pl.read_csv` first", "Ratio (at most 2)")
    for title, *call in (
        ("eight metrics, 1,000 segments", narrow, EIGHT, "g"),
        ("the same with text keys and two unused columns", texts, EIGHT, "g"),
        ("no ranking metric, 1,000 segments", narrow, _UNRANKED, "g"),
    ):
        found = {way.__name__: alone(timed, way, *call) for way in (evaluate, read_first)}
        require_agreement(found)
        ours, theirs = found.values()
        row(title, ours, theirs, f"{ours.seconds / theirs.seconds:.1f}x")


def _growing(folder, rows):
    heading("CSV rows, no ranking metric", "Time and memory")
    with (path := folder / "growing.csv").open("wb") as file:
        for times in range(1, 7):
            workloads.binary(rows, seed=times).write_csv(file, include_header=times == 1)
            if times in (2, 6):
                file.flush()
                row(f"{times * rows:,}", alone(timed, evaluate, path, _UNRANKED, "g"))


def _many_files(folder):
    found = {}
    for count in (500, 5000):
        (parts := folder / str(count)).mkdir()
        frame = workloads.binary(count * _SMALL_FILE_ROWS, segments=10)
        for number, part in enumerate(frame.iter_slices(_SMALL_FILE_ROWS)):
            part.write_csv(parts / f"{number}.csv")
        found[f"{count:,} files"] = alone(timed, partial(evaluate, parts, EIGHT, "g"))
    few, many = found.values()
    heading(*found, "Growth (at most 13)")
    row(few, many, f"{many.seconds / few.seconds:.1f}x")


def run(rows):
    with TemporaryDirectory() as folder:
        _against_read_csv(Path(folder), rows)
        _growing(Path(folder), rows)
        _many_files(Path(folder))
