"""CSV as pandas, R, Spark and spreadsheets write it: the header, quotes, and types of cells."""

import csv
import datetime
import gzip
import json
import os
import tempfile
import threading

import pandas as pd
import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoreframe as sf
from scoreframe.sources import delimited, open_source, spool
from scoreframe.sources.source import Wanted

AUC = "evaluate --label y --score s --metric roc_auc --format json"
ACCURACY = "evaluate --label y --prediction k --positive cat --metric accuracy --format json"


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="data.csv"):
        """A ` / ` ends a line."""
        (tmp_path / name).write_bytes((lines.replace(" / ", "\n") + "\n").encode())
        return tmp_path / name

    return save


def printed(done, *columns):
    assert done.returncode == 0, done.stderr
    return [tuple(row[name] for name in columns) for row in json.loads(done.stdout)]


def column(path, name, role):
    source = open_source(path, [name])
    return source.select({"read": Wanted(name, role)}).data.collect()["read"]


@pytest.mark.parametrize("title", ["", "Predictions, March / ", "Predictions,, / ,, / "])
def test_the_header_that_pandas_writes_by_default(saved, title):
    path = saved(title + ",0,1 / 0,1,2 / 1,0,0 / 2,1,1 / 3,2,2 / 4,1,1 / 5,0,0")
    found = sf.multiclass.evaluate(path, "0", "1")
    assert found.select("n", "accuracy").row(0) == (6, 5 / 6)


@pytest.mark.parametrize("header", [",0,1", "id,y,k"])
def test_a_row_of_numbers_never_stands_in_for_the_header(saved, header):
    with pytest.raises(sf.InputError, match="no column named"):
        sf.multiclass.evaluate(saved(f"{header} / 0,1,2 / 1,0,0 / 2,1,1"), "0", "2")


def test_a_column_named_after_a_class(saved):
    path = saved(",truth,spam / 0,spam,0.9 / 1,ham,0.2")
    found = sf.evaluate(path, "truth", "spam", positive="spam")
    assert found.select("n", "roc_auc").row(0) == (2, 1)


def test_a_title_that_mentions_one_column(saved):
    path = saved("y,is,the,label / y,s / 1,0.9 / 0,0.2")
    assert sf.evaluate(path, "y", "s").select("n", "roc_auc").row(0) == (2, 1)


def test_a_misspelt_column_is_answered_from_the_header(saved):
    with pytest.raises(sf.InputError, match=r"data.csv' has no column named 'scor'.*'score'"):
        sf.evaluate(saved("March / y,score / 1,0.9"), "y", "scor")


def test_a_name_twice_can_be_told_apart(saved):
    path = saved("y,s,s,x,x / 1,0.9,0.1,, / 0,0.2,0.8,,")
    with pytest.raises(sf.InputError, match="the first as 's#1', or the second as 's#2'"):
        sf.evaluate(path, "y", "s")
    assert sf.evaluate(path, "y", ["s#1", "s#2"])["roc_auc"].to_list() == [1, 0]


@pytest.mark.parametrize(
    "content",
    [
        'y,s,t / 1,0.9,5" disk / 0,0.2,3.5" disk',
        'y,s,t / 1,0.9,"a, b" / 0,0.2,"two / lines"',
        'y, s, t / 1, 0.9, "a, b" / 0, 0.2, "c"',
        'y,s,t / 1,0.9,"C:\\" / 0,0.2,"say ""hi"""',
        'y,s,"two / lines" / 1,0.9,a / 0,0.2,b',
        'y s t / 1 0.9 "a b" / 0 0.2 "c"',
        "y,s / 1,0.9, / 0,0.2,",
        "y, s / 1, 0.9, \n0, 0.2, ",
        "y,s, / 1,0.9, / 0,0.2,",
        "y|s / 1|0.9 / 0|0.2",
        "t,y,s / #1,1,0.9 / #2,0,0.2",
        "# made in March / y,s / 1,9e-1 / 0,+.2",
        "sep=; / y;s / 1;0.9 / 0;0.2",
        " /  / y,s / 1,0.9 /    / ,,,, / 0,0.2",
        "y,s\r1,0.9\r0,0.2\r",
    ],
)
def test_quotes_separators_and_blank_rows(saved, content):
    (path := saved(content)).write_bytes(path.read_bytes().removesuffix(b"\n"))
    assert sf.evaluate(path, "y", "s").select("n", "n_missing", "roc_auc").row(0) == (2, 0, 1)


@pytest.mark.parametrize(("opens", "closes"), [(0, 0), (2, 2), (0, 2), (2, 0)])
@pytest.mark.parametrize("gap", [[], [[]]], ids=["", "blank line"])
def test_plain_quotes_never_swallow_rows_in_silence(cli, saved, opens, closes, gap):
    rows = [["a", str(n % 2), "b", f"0.{n % 2}"] for n in range(6)]
    rows[1][opens], rows[4][closes] = '"so it', 'goes"'
    path = saved(" / ".join(map("\t".join, ["tyus", *rows[:3], *gap, *rows[3:]])), "data.tsv")
    refused = cli(AUC, path)
    assert refused.returncode == 2
    assert "--quoting none" in refused.stderr
    assert printed(cli(AUC, path, "--quoting=none"), "n", "roc_auc") == [(6, 1)]


def test_a_cell_that_looks_like_rows_is_a_warning_between_commas(saved):
    with pytest.warns(UserWarning, match="--quoting none"):
        sf.evaluate(saved('y,s,t / 1,0.9,"a / 0,0.3,b" / 0,0.2,c'), "y", "s")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('y,s,t / 1,0.9,"open / 0,0.2,b', "quote is not closed"),
        ('"y" "s" / "1" 1 0.9 / "2" 0 0.2', "row.names=FALSE"),
        ("y,s / 1,0.9 / 0,0.2 / Exported in March", "end with a note"),
        ('"March / y,s / 1,0.9 / 0,0.2', "no column named"),
        ("y:s / 1:0.9", "--separator"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, content, cause):
    with pytest.raises(sf.InputError, match=cause) as raised:
        sf.evaluate(saved(content), "y", "s")
    assert "data.csv" in str(raised.value)


def test_sparks_escapes(cli, saved):
    path = saved('t,y,s / "say \\"hi\\", ok",1,0.9 / plain,0,0.2')
    assert "--quoting backslash" in cli(AUC, path).stderr
    found = cli(AUC, path, "--quoting=backslash", "--by=t")
    assert printed(found, "t", "n") == [("plain", 1), ('say "hi", ok', 1)]


def test_any_separator_and_suffix(cli, saved):
    path = saved("y:s / 1:0.9 / 0:0.2", "data.dat")
    assert printed(cli(AUC, path, "--separator=:"), "n", "roc_auc") == [(2, 1)]


def test_rs_na_among_classes(cli, saved):
    path = saved('"y","k" / "cat","cat" / "dog","dog" / NA,"dog" / "cat",NA')
    with pytest.warns(UserWarning, match="--missing NA"):
        assert sf.multiclass.evaluate(path, "y", "k")["accuracy"].item() == 0.5
    found = cli(ACCURACY, path, "--missing=NA")
    assert printed(found, "n", "n_missing", "accuracy") == [(2, 2, 1)]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_missing_spares_the_keys(cli, tmp_path, suffix):
    rows = {"g": -9, "y": [1, 0, -9, 1, 1], "s": [9, 2, 5, -9, 1], "w": [1, 1, 1, 1, -9]}
    getattr(pl.DataFrame(rows), f"write_{suffix}")(tmp_path / f"data.{suffix}")
    found = cli(AUC, f"data.{suffix}", "--by=g", "--weight=w", "--missing=-9", "--missing=?")
    assert printed(found, "g", "n", "n_missing", "roc_auc") == [(-9, 2, 3, 1)]


@pytest.mark.parametrize(("suffix", "codec"), [("gzip", "gzip"), ("zst", "zstd")])
def test_compression(tmp_path, suffix, codec):
    with pa.output_stream(path := tmp_path / f"data.tsv.{suffix}", compression=codec) as file:
        file.write(b"y\ts\n1\t0.9\n0\t0.2\n")
    assert sf.evaluate(path, "y", "s")["roc_auc"].item() == 1


@pytest.mark.parametrize("rows", [10, 50_000])
def test_an_archive_cut_short(tmp_path, rows):
    whole = gzip.compress(b"y,s\n" + b"".join(b"1,%d\n" % n for n in range(rows)))
    (path := tmp_path / "data.csv.gz").write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(sf.InputError, match=r"data\.csv\.gz"):
        sf.evaluate(path, "y", "s", metrics="roc_auc")


def test_a_pipe(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(sf.InputError, match="is a pipe"):
        sf.evaluate(pipe, "y", "s")
    threading.Thread(target=pipe.write_text, args=["y,s\n1,0.9\n0,0.2\n"], daemon=True).start()
    assert printed(cli(AUC, pipe), "n", "roc_auc") == [(2, 1)]


def test_a_header_alone_is_no_rows(saved):
    assert sf.evaluate(saved("y,s"), "y", "s").select("n", "roc_auc").row(0) == (0, None)


def test_a_selector_sees_the_types(saved):
    path = saved("y,a,t,b / 1,0.9,x,NA / 0,0.2,z,0.5")
    with pytest.warns(UserWarning, match="rows"):
        assert sf.evaluate(path, "y", cs.numeric())["model"].to_list() == ["a", "b"]


@pytest.mark.parametrize(
    ("role", "cells", "expected"),
    [
        ("number", ["1", "NA", " 0.5"], [1.0, None, 0.5]),
        ("number", [str(2**53 + 1), str(2**63)], [2**53 + 1, 2**63]),
        ("number", ["-1", "1", str(2**63)], [-1.0, 1.0, 2.0**63]),
        ("number", ["NA", "TRUE", "false"], [None, True, False]),
        ("class", ["1", "NA", "1.0"], [1.0, None, 1.0]),
        ("class", ["1", "01"], ["1", "01"]),
        ("key", ["10", " 9", "10 "], [10, 9, 10]),
        ("key", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("key", ["1", "x"], ["1", "x"]),
        ("key", ["2024-01-31"], [datetime.date(2024, 1, 31)]),
        (
            "time",
            ["2024-01-31", "2024-01-31 09:30"],
            pd.to_datetime(["2024-01-31 00:00", "2024-01-31 09:30"]),
        ),
    ],
)
@pytest.mark.parametrize("held_bytes", [0, 2**20])
def test_the_last_batch_has_a_say_in_the_type(
    saved, monkeypatch, role, cells, expected, held_bytes
):
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    monkeypatch.setattr(spool, "_HELD_BYTES", held_bytes)
    for number, cell in enumerate(cells):
        folder = saved(f"c / {cell}", f"{number}.csv").parent
    found, expected = column(folder, "c", role), pl.Series(list(expected))
    assert (found.to_list(), found.dtype) == (expected.to_list(), expected.dtype)


@pytest.mark.parametrize("cells", [["1", "true"], ["true", "1"], ["0.5", "x"]])
def test_batches_that_no_type_joins(saved, monkeypatch, cells):
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    for number, cell in enumerate(cells):
        folder = saved(f"c / {cell}", f"{number}.csv").parent
    with pytest.raises(sf.InputError, match="not a number"):
        column(folder, "c", "number")


@pytest.mark.parametrize("engine_name", ["polars", "duckdb"])
def test_rows_beyond_memory_go_to_files_that_are_removed(saved, tmp_path, monkeypatch, engine_name):
    monkeypatch.setattr(spool, "_HELD_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    path = saved("g,y,s / a,1,0.9 / a,0,0.2")
    assert sf.evaluate(path, "y", "s", by="g", engine=engine_name)["roc_auc"].item() == 1
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.filterwarnings("ignore:.*closed only on a later line")
@given(st.lists(st.text("a,;\t\"'\\\n #", max_size=5), min_size=1, max_size=6), st.booleans())
def test_whatever_pythons_writer_wrote(tmp_path, cells, quotes_all):
    keys = [f"<{cell}>" for cell in cells]
    with (path := tmp_path / "data.csv").open("w", newline="") as file:
        quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
        csv.writer(file, quoting=quoting).writerows([("g", "n"), *((key, 1) for key in keys)])
    assert column(path, "g", "key").to_list() == keys
