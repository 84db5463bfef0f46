"""`save` loses nothing, and a summary reads the same from wherever it is kept."""

import errno
import os
import stat
import threading
from datetime import date
from pathlib import Path

import duckdb
import logs
import pandas as pd
import polars as pl
import pytest
from logs import REFERENCE, START, assert_same, evaluate, summary_of

import scoreframe as sf

ROWS = logs.log(120, days=3)
DAY = pl.col("at").dt.day()
EARLY = ROWS.with_columns(y=pl.when(pl.col("at").dt.hour() < 12).then("y"))
VERSION_1 = Path(__file__).with_name("version_1.parquet")


def results(summary, **options):
    return sf.monitor.evaluate(summary, **{"by": "g", "window": "1d"} | options)


def both(rows):
    return summary_of(rows, ["t", "s"], by="g")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_version_1_opens_and_is_what_this_release_writes(reader):
    """Never rewrite this file. A new version adds its own, and this one must still open."""
    rows = {
        "g": ["a", "a", "a", "a", "a", "a", "a", None],
        "y": [0, 0, 1, 1, None, 1, 0, 1],
        "s": [0.0013, 0.354, 0.351, 0.9971, 0.7, None, 0.6, 1.0],
        "w": [1.0, 2, 1, 0.5, 1, 1, 3, 1],
        "at": [date(2025, 1, 1)] * 6 + [date(2025, 1, 3)] * 2,
    }
    stored = pl.read_parquet(VERSION_1)
    found = evaluate(reader, stored, metrics=["tp", "fp", "roc_auc", "brier"]).row(0)
    squares = 0.0013**2 + 2 * 0.354**2 + 0.649**2 + 0.5 * 0.0029**2 + 3 * 0.6**2
    assert found == pytest.approx(("s", 6, 3, 2, 1.5, 3, 11 / 15, 1 / 15, squares / 8.5))
    written = logs.summarize(reader, rows, by="g", weight="w")
    assert written.schema == stored.schema
    assert_same(written, stored)


def test_late_labels_replace_a_day_and_leave_other_days_and_models(tmp_path):
    sf.monitor.save(both(EARLY), folder := tmp_path / "new" / "a[1]")
    assert sorted(contents(folder)) == [f"2025-01-0{day}.parquet" for day in (1, 2, 3)]
    (folder / "2025-01-02.parquet").chmod(0o640)
    for _ in range(2):
        sf.monitor.save(both(ROWS.filter(DAY == 2)).filter(model="s"), folder)
    is_renewed = (pl.col("period").dt.day() == 2) & (pl.col("model") == "s")
    expected = pl.concat([both(EARLY).filter(~is_renewed), both(ROWS).filter(is_renewed)])
    assert_same(results(folder), results(expected))
    assert stat.S_IMODE((folder / "2025-01-02.parquet").stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("rows", "lost"),
    [(EARLY, "labels"), (ROWS.drop_nulls("y"), "rows")],
)
def test_fewer_rows_or_labels_need_force(tmp_path, rows, lost):
    sf.monitor.save(both(ROWS), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(sf.InputError, match=rf"has \d+ {lost} of '[st]' for 2025-01-0.*force="):
        sf.monitor.save(both(rows), tmp_path)
    assert contents(tmp_path) == before
    sf.monitor.save(both(rows), tmp_path, force=True)
    assert_same(results(tmp_path), results(both(rows)))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (summary_of(ROWS, by="g", digits=3), "different digits"),
        (summary_of(ROWS, by="g", every="1mo"), "different every"),
        (summary_of(ROWS.cast({"g": pl.String}), by="g"), "'g' has type String, but Int64"),
        (ROWS, "not a summary, since it has no column 'summary_version'"),
        (both(ROWS).drop("w_score"), "no column 'w_score'"),
        (both(ROWS).with_columns(n_positive=None), "n_positive holds a null"),
    ],
    ids=range(6),
)
def test_what_would_spoil_the_folder_is_refused_even_by_force(tmp_path, other, message):
    sf.monitor.save(both(ROWS), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(sf.InputError, match=message):
        sf.monitor.save(other, tmp_path, force=True)
    assert contents(tmp_path) == before


def test_a_folder_of_other_data_is_refused(tmp_path):
    ROWS.write_parquet(file := tmp_path / "2025-01-01.parquet")
    with pytest.raises(sf.InputError, match="not a summary"):
        sf.monitor.save(both(ROWS), tmp_path, force=True)
    file.rename(tmp_path / "log.parquet")
    with pytest.raises(sf.InputError, match=r"log.parquet' was not written by save"):
        sf.monitor.save(both(ROWS), tmp_path)


def test_a_full_disk_changes_nothing(tmp_path, monkeypatch):
    sf.monitor.save(both(EARLY), tmp_path)
    before, room = contents(tmp_path), iter([True, True, False])

    def sync(_):
        if not next(room):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(OSError, match="No space"):
        sf.monitor.save(both(ROWS), tmp_path)
    assert contents(tmp_path) == before


def test_at_every_step_of_a_save_each_period_is_old_or_new(tmp_path, monkeypatch):
    """The folder as a kill would leave it, before and after each write and each rename."""
    sf.monitor.save(both(EARLY), folder := tmp_path / "live")
    states = []

    def watched(step):
        def run(*arguments):
            states.append(contents(folder))
            step(*arguments)
            states.append(contents(folder))

        return run

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", watched(os.fsync))
        patch.setattr(os, "replace", watched(os.replace))
        sf.monitor.save(both(ROWS), folder)

    def days(summary):
        return [
            part.rows() for part in results(summary, by=(), metrics="tp").partition_by("period")
        ]

    old, new, renewed = days(both(EARLY)), days(both(ROWS)), set()
    for step, files in enumerate(states):
        (left := tmp_path / str(step)).mkdir()
        for name, content in files.items():
            (left / name).write_bytes(content[:100] if name.startswith(".") else content)
        found = days(left)
        assert all(day in choices for day, *choices in zip(found, old, new, strict=True))
        renewed.add(sum(day in new for day in found))
    assert renewed == {0, 1, 2, 3}
    sf.monitor.save(both(ROWS[:1]), left := tmp_path / "4", force=True)
    assert sorted(contents(left)) == sorted(contents(folder))


def test_jobs_that_save_at_once_keep_each_others_models(tmp_path):
    parts = [summary_of(ROWS.rename({"s": name}), name, by="g") for name in "abcd"]
    jobs = [threading.Thread(target=sf.monitor.save, args=(part, tmp_path)) for part in parts]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    assert_same(results(tmp_path), results(pl.concat(parts)))


def test_names_are_only_data(tmp_path):
    models, key = ["../up", "A", "a", "^x$", "model=1/*"], "*"
    rows = ROWS.with_columns(*(pl.col("s").alias(name) for name in models), key=pl.lit("../.."))
    summary = summary_of(rows.rename({"key": key}), models, by=key)
    sf.monitor.save(summary, tmp_path / "in")
    assert len(list(tmp_path.rglob("*"))) == 4
    found = sf.monitor.evaluate(tmp_path / "in", by=key)
    assert found["model"].to_list() == models and set(found[key]) == {"../.."}
    assert sf.monitor.drift(tmp_path / "in", (START, START), by=key).height == 10


def test_keys_may_change_their_categories_and_width_from_day_to_day(tmp_path):
    for day, (g, k) in enumerate([(pl.Enum(["a"]), pl.Int8), (pl.Enum(["b", "a"]), pl.Int64)], 1):
        rows = {"y": 1, "s": 0.5, "at": date(2025, 1, day), "g": pl.Series(["a"], dtype=g)}
        sf.monitor.save(summary_of(rows | {"k": pl.Series([1], dtype=k)}, by=["g", "k"]), tmp_path)
    sf.monitor.save(
        summary_of(rows | {"at": date(2025, 1, 3), "g": [None], "k": 1}, by=["k", "g"]), tmp_path
    )
    found = sf.monitor.evaluate(tmp_path, by=["g", "k"])
    assert found.select("g", "k", "n").rows() == [("a", 1, 2), (None, 1, 1)]


def test_pandas_intervals_stay_keys(tmp_path):
    rows = ROWS.drop_nulls().to_pandas()
    rows["g"] = pd.cut(rows["v"], [0, 2, 10])
    sf.monitor.save(summary := sf.monitor.summarize(rows, "y", "s", "at", by="g"), tmp_path)
    expected = sf.evaluate(rows, "y", "s", by="g", metrics="f1")
    for kept in (summary, tmp_path):
        assert sf.monitor.evaluate(kept, by="g", metrics="f1").equals(expected)


@pytest.mark.parametrize("every", ["1h", "1d"])
@pytest.mark.parametrize("store", ["lazy", "pandas", "stream", "duckdb", "csv"])
def test_a_summary_survives_being_kept(tmp_path, store, every):
    summary = summary_of(ROWS, ["t", "s"], by="g", every=every)
    summary.write_csv(tmp_path / "summary.csv")
    kept = {
        "lazy": summary.lazy,
        "pandas": summary.to_pandas,
        "stream": lambda: summary.to_arrow().to_reader(),
        "duckdb": lambda: duckdb.connect().from_arrow(summary.to_arrow().to_reader()),
        "csv": lambda: tmp_path / "summary.csv",
    }[store]()
    assert_same(results(kept), results(summary))


@pytest.mark.warehouses
@pytest.mark.python_only
def test_a_summary_survives_a_warehouse(engine):
    summary = logs.summarize(engine, logs.log(200, days=6), by="g")
    kept = engine.upload(summary) if engine.upload else summary.to_arrow()
    assert_same(sf.monitor.compare(kept, REFERENCE), sf.monitor.compare(summary, REFERENCE))


def test_periods_that_a_time_zone_has_moved_are_refused():
    moved = pl.col("period").cast(pl.Datetime).dt.replace_time_zone("Europe/Paris")
    with pytest.raises(sf.InputError, match="another time zone"):
        results(both(ROWS).with_columns(moved))
