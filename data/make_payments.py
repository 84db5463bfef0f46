"""Rebuild payments.parquet: a synthetic log of predictions with late labels, a drift and a drop."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

DAYS, ROWS_A_DAY = 84, 1000
DRIFT_DAY, DROP_DAY, LONGEST_WAIT = 42, 63, 7

random = np.random.default_rng(0)
rows = DAYS * ROWS_A_DAY
minute = np.sort(random.integers(0, DAYS * 1440, rows))
day = minute / 1440
region = random.choice(["north", "south", "west"], rows, p=[0.4, 0.3, 0.3])

# Riskier payments arrive everywhere, which the model sees. Later it goes half blind in the south.
usual = np.where(day >= DRIFT_DAY, -2.4, -3.0)
risk = random.normal(0, 1.6, rows)
sight = np.where((day >= DROP_DAY) & (region == "south"), 0.55, 0.95)
seen = sight * risk + np.sqrt(1 - sight**2) * random.normal(0, 1.6, rows)
fraud = random.random(rows) < 1 / (1 + np.exp(-usual - risk))
is_known = day + random.uniform(1, LONGEST_WAIT, rows) < DAYS

pl.select(
    at=datetime(2025, 1, 6, tzinfo=UTC) + pl.duration(minutes=pl.Series(minute)),
    region=pl.Series(region),
    fraud=pl.when(pl.Series(is_known)).then(pl.Series(fraud)),
    score=pl.Series(1 / (1 + np.exp(-usual - seen))).round_sig_figs(3),
).write_parquet(Path(__file__).with_name("payments.parquet"), compression_level=19)
