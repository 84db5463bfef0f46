"""Programs written against the first release keep working, and so do the views that they saved."""

import gzip
import json

import duckdb
import pytest
import record
from oracle import close

import scoreframe as sf

RELEASED = json.loads((record.FOLDER / "interface.json").read_text())
_MAY_IMPROVE = ("low", "high", "p_value", "q_value")


@pytest.fixture(scope="module")
def reloaded(tmp_path_factory):
    """The release's database, with today's macros loaded over its own."""
    path = tmp_path_factory.mktemp("released") / "saved.duckdb"
    path.write_bytes(gzip.decompress((record.FOLDER / "saved.duckdb.gz").read_bytes()))
    sf.register(duckdb.connect(path), persistent=True).close()
    with duckdb.connect(path, read_only=True) as connection:
        yield connection


def assert_same(result, released):
    found = record.described(result)
    assert list(found) == list(released)
    for name, column in released.items():
        is_estimate = name.endswith(_MAY_IMPROVE) and not name.startswith("bin_")
        assert found[name] == close(column, 0.05 if is_estimate else 1e-9), name


def test_functions_keep_their_arguments():
    today = record.functions()
    for name, parameters in RELEASED["functions"].items():
        by_position = [one for one in parameters if one[1] != "KEYWORD_ONLY"]
        assert today[name][: len(by_position)] == by_position, name
        assert [one for one in parameters if one not in today[name]] == [], name
        for _, kind, default in (one for one in today[name] if one not in parameters):
            assert (kind, default is None) == ("KEYWORD_ONLY", False), name


def test_macros_gain_arguments_only_at_the_end(reloaded):
    today = record.macros(reloaded)
    for name, overloads in RELEASED["macros"].items():
        assert [
            new[: len(old)] for new, old in zip(today[name], overloads, strict=True)
        ] == overloads


def test_commands_keep_their_flags():
    today = record.flags()
    for command, flags in RELEASED["flags"].items():
        assert set(flags) <= set(today[command]), command


@pytest.mark.parametrize("name", record.CALLS)
def test_results(name):
    assert_same(record.CALLS[name](), RELEASED["calls"][name])


@pytest.mark.parametrize("name", record.QUERIES)
def test_saved_views(reloaded, name):
    assert_same(reloaded.table(name).pl(), RELEASED["views"][name])
