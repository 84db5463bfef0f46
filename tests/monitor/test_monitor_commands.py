"""The commands `summarize` and `monitor`, and the gate."""

import io

import logs
import polars as pl
import pytest
from logs import REFERENCE, assert_same, summary_of

import scoreframe as sf

ROWS = logs.log(6000).drop_nulls()
DAY = pl.col("at").dt.day()
SPAN = "--reference 2025-01-01..2025-01-04"
GATE = f"monitor summary.parquet {SPAN} --window 3d --gate no-worse --margin 0.02"


def printed(done):
    return pl.read_csv(io.StringIO(done.stdout), try_parse_dates=True, infer_schema_length=None)


def test_from_a_log_to_each_result(cli, tmp_path):
    rows = ROWS[:1500].with_columns(y=pl.col("y").replace_strict({0: "no", 1: "yes"}))
    rows.write_csv(tmp_path / "log.csv")
    line = "summarize log.csv --label y --score s --time at --by g --positive yes --into kept"
    said = cli(line, check=True).stdout
    assert said.startswith("saved 2025-01-01 to 2025-01-12 in kept: 1,500 rows")
    summary, monitor = summary_of(rows, by="g", positive="yes"), sf.monitor
    for flags, expected in {
        "--by g --window 7d --threshold 0.3 --confidence 0.9 --metric f1": monitor.evaluate(
            summary, by="g", window="7d", threshold=0.3, confidence=0.9, metrics="f1"
        ),
        f"{SPAN} --metric recall,brier --margin 0.01": monitor.compare(
            summary, REFERENCE, metrics=["recall", "brier"], margin=0.01
        ),
        f"{SPAN} --drift --window 1w": monitor.drift(summary, REFERENCE, window="7d"),
    }.items():
        assert_same(printed(cli(f"monitor kept --format csv {flags}", check=True)), expected)
        assert "2025-01-12" in cli(f"monitor kept {flags}", check=True).stdout

    rows.with_columns(y=None).write_csv(tmp_path / "log.csv")
    refused = cli(line)
    assert (
        refused.returncode == 2
        and "only 0; summarize the whole period, or set --force to" in refused.stderr
    )
    assert "of which 0 have a label" in cli(f"{line} --force", check=True).stdout


def _inverted(where):
    return ROWS.with_columns(s=pl.when(where).then(1 - pl.col("s")).otherwise("s"))


def _unlabelled(rows):
    return rows.with_columns(y=pl.when((DAY < 10) | (pl.col("at").dt.hour() < 8)).then("y"))


@pytest.mark.parametrize(
    ("rows", "flags", "status", "reason"),
    [
        (ROWS, "--by g", 0, "worse in none of 4 tests"),
        (_inverted(DAY >= 10), "", 1, "worse in 1 of 1 tests"),
        (_inverted((DAY >= 10) & (pl.col("g") == 1)), "--by g", 1, "worse in 2 of 4 tests"),
        (_inverted(DAY >= 10), "--period 2025-01-09", 0, "worse in none"),
        (ROWS, "--period 2025-01-06", 3, "overlaps"),
        (ROWS.filter(DAY < 7), "", 3, "overlaps"),
        (ROWS, "--period 2025-01-13", 3, "stale: the last rows of 's' are from 2025-01-12"),
        (ROWS, "--period 2026-01-01", 3, "stale"),
        (ROWS.filter(~DAY.is_between(7, 9)), "--period 2025-01-09", 3, "has no rows of 's'"),
        (_unlabelled(ROWS), "", 3, "have a label and a score; --min-coverage is 0.9"),
        (_unlabelled(_inverted(DAY >= 10)), "", 3, "have a label and a score"),
        (_unlabelled(ROWS), "--min-coverage 0.2", 0, "worse in none"),
        (ROWS.with_columns(y=pl.when(DAY < 10).then("y")), "--min-coverage 0", 3, "0.0% of the"),
        (ROWS.filter((DAY > 4) | (pl.col("g") < 2)), "--by g", 3, "tested segments hold 6"),
        (ROWS.with_columns(y=pl.when(DAY > 4).then("y")), "", 3, "tested segments hold 0.0%"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_gate(cli, tmp_path, rows, flags, status, reason):
    summary_of(rows, by="g").write_parquet(tmp_path / "summary.parquet")
    done = cli(f"{GATE} {flags}")
    assert (done.returncode, done.stderr) == (status, "")
    assert reason in done.stdout.splitlines()[-1]


@pytest.mark.parametrize("line", [GATE, "monitor summary.parquet --window 7d --totals overall"])
def test_a_total_shows_its_period(cli, tmp_path, line):
    summary_of(ROWS, by="g").write_parquet(tmp_path / "summary.parquet")
    shown = cli(f"{line} --by g --metric recall").stdout
    assert "(all)" in shown and "2025-01-12" in shown


def test_a_model_that_has_stopped_is_noticed_and_hides_no_failure(cli, tmp_path):
    for rows, status in ((_inverted(DAY >= 10), 1), (ROWS, 3)):
        parts = summary_of(rows), summary_of(ROWS.filter(DAY < 12), "t")
        pl.concat(parts).write_parquet(tmp_path / "summary.parquet")
        assert cli(GATE).returncode == status
    assert cli(f"{GATE} --model s --output tests.csv").returncode == 0
    assert pl.read_csv(tmp_path / "tests.csv").select("period", "model").rows() == [
        ("2025-01-12", "s")
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"monitor summary.parquet {SPAN} --gate no-worse", "--gate needs --margin"),
        ("monitor summary.parquet --gate no-worse --margin 0", "needs --reference"),
        ("monitor summary.parquet --drift", "--drift needs --reference"),
        ("monitor summary.parquet --period 2025-01-12", "--period needs --gate"),
        ("monitor summary.parquet --reference 2025-01-01", "as in 2025-01-01..2025-01-28"),
        ("monitor summary.parquet --threshold 0.355", "0.35 and 0.36"),
        (f"{GATE} --drift", "does not go with --drift"),
        (f"{GATE} --metric selection_rate", "no worse direction"),
        (f"{GATE} --period today", "--period holds 'today'"),
        (f"{GATE} --model x", "no model named 'x'"),
        (f"{GATE.replace('0.02', 'f1=0.02')} --metric f1,brier", "'brier' has none"),
        ("summarize . --label y --score s --time at --into kept", "within the input"),
    ],
)
def test_bad_usage(cli, tmp_path, line, message):
    summary_of(ROWS[:200]).write_parquet(tmp_path / "summary.parquet")
    done = cli(line)
    assert done.returncode == 2 and message in done.stderr
