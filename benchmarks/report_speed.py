"""How long a report takes to write, for a candidate and a baseline in 20 segments."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import scoreframe as sf
from benchmarks.measure import heading, race, row


def _report(table):
    with TemporaryDirectory() as folder:
        sf.html_report(table, "y", "new", Path(folder, "report.html"), baseline="old", by="g")


def run(rows):
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.1
    odds = np.exp(random.normal(1.2 * y - 2.8) + random.normal(0, 0.3, (2, rows)))
    old, new = odds / (1 + odds)
    table = pl.DataFrame({"y": y, "g": random.integers(20, size=rows), "old": old, "new": new})
    heading("Rows", "`html_report`")
    row(f"{rows:,}", race(table, {"report": _report}, None)["report"])
