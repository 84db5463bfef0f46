"""What is particular to warehouses. The shared cases run on them through the `engine` fixture."""

import polars as pl
import pytest
import samples
from oracle import close

import scoreframe as sf
from scoreframe.metrics import catalog

pytest.importorskip("narwhals", reason="needs the ibis or spark extra")

from scoreframe.engines.warehouse import native, sweep

DATA = samples.synthetic(600).with_columns(
    g=pl.col("g").replace(2, None), p=(pl.col("s") * 2).round().cast(pl.Int64)
)
CALLS = {
    "evaluate": lambda rows, **options: sf.evaluate(
        rows, "y", "s", metrics=list(catalog.METRICS), confidence=0.95, **options
    ),
    "compare": lambda rows, **options: sf.compare(
        rows, "y", "s", "t", metrics=catalog.PAIRED, **options
    ),
    "roc_curve": lambda rows, **options: sf.roc_curve(rows, "y", "s", max_points=20, **options),
    "pr_curve": lambda rows, **options: sf.pr_curve(rows, "y", "s", max_points=20, **options),
    "calibration_curve": lambda rows, **options: sf.calibration_curve(
        rows, "y", "s", strategy="quantile", **options
    ),
    "best_threshold": lambda rows, **options: sf.best_threshold(rows, "y", "s", **options),
    "confusion_matrix": lambda rows, **options: sf.confusion_matrix(rows, "y", "p", **options),
    "report": lambda rows, **options: sf.classification_report(rows, "y", "p", **options),
    "multiclass": lambda rows, **options: sf.multiclass.evaluate(rows, "y", "p", **options),
}
SWEEPS = list(CALLS)[:6]


@pytest.fixture(
    params=[pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "spark")]
)
def upload(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def fetched(monkeypatch):
    """Each query that is sent to a warehouse, with the number of rows that it brings back."""
    queries = []
    for library in (native.Spark, native.Ibis):

        def to_arrow(self, frame, original=library.to_arrow):
            rows = original(self, frame)
            queries.append((frame.to_native(), rows.num_rows))
            return rows

        monkeypatch.setattr(library, "to_arrow", to_arrow)
    return queries


@pytest.fixture
def small_ranges(monkeypatch):
    monkeypatch.setattr(sweep, "ROWS_PER_RANGE", 100)
    monkeypatch.setattr(native, "SERIAL_WINDOWS", set())


@pytest.mark.parametrize("function", CALLS)
def test_results_agree_and_only_they_come_back(upload, fetched, function):
    found, expected = (CALLS[function](rows, by="g", weight="v") for rows in (upload(DATA), DATA))
    assert found.schema == expected.schema
    assert found.rows() == close(expected.rows())
    assert 0 < sum(rows for _, rows in fetched) <= 3 * 25


@pytest.mark.usefixtures("small_ranges")
@pytest.mark.parametrize("options", [{}, {"by": "g", "weight": "v"}], ids=["whole", "segments"])
@pytest.mark.parametrize("function", SWEEPS)
def test_cutting_the_scores_into_ranges_changes_nothing(upload, function, options):
    found, expected = (CALLS[function](rows, **options) for rows in (upload(DATA), DATA))
    assert found.rows() == close(expected.rows())


def test_rows_fetched_follow_the_segments_and_not_the_table(upload, fetched):
    totals = []
    for rows, segments in ((500, 4), (5000, 4), (5000, 40)):
        fetched.clear()
        sf.evaluate(upload(samples.synthetic(rows, segments)), "y", "s", by="g")
        totals.append(sum(rows for _, rows in fetched))
    assert totals == [2 * 4 + 1, 2 * 4 + 1, 2 * 40 + 1]


@pytest.mark.spark
@pytest.mark.usefixtures("small_ranges")
def test_no_spark_task_gets_a_whole_segment(spark, fetched):
    sf.evaluate(spark(DATA), "y", "s", metrics="roc_auc")
    plan = fetched[-1][0]._jdf.queryExecution().optimizedPlan().toString().splitlines()
    windows = [line for line in plan if "Window [" in line and "score#" in line]
    assert windows
    assert all("windowspecdefinition(range#" in line for line in windows)


@pytest.mark.spark
def test_spark_is_left_as_it_was(spark):
    sf.compare(spark(DATA), "y", "s", "t", by="g")
    assert spark.session.catalog.listTables() == []
    assert spark.session.sparkContext._jsc.getPersistentRDDs().isEmpty()


@pytest.mark.postgres
@pytest.mark.parametrize("function", CALLS)
def test_a_read_only_connection_is_enough(postgres, function):
    import ibis

    name, reader = postgres(DATA).get_name(), ibis.connect(postgres.url)
    reader.raw_sql("SET default_transaction_read_only = on").close()
    assert CALLS[function](reader.table(name)).rows() == close(CALLS[function](DATA).rows())
    reader.disconnect()


@pytest.mark.postgres
@pytest.mark.usefixtures("small_ranges")
@pytest.mark.parametrize("function", CALLS)
def test_queries_compile_for_other_warehouses(postgres, fetched, function):
    import ibis
    import sqlglot

    CALLS[function](postgres(DATA), by="g", weight="v")
    for query, _ in fetched:
        for dialect in ("bigquery", "snowflake", "clickhouse", "trino"):
            text = ibis.to_sql(query, dialect=dialect)
            assert isinstance(sqlglot.parse_one(text, dialect=dialect), sqlglot.exp.Select)


@pytest.mark.parametrize("options", [{"engine": "polars"}, {"memory_limit": "1GB"}])
def test_a_table_is_never_downloaded(upload, fetched, options):
    with pytest.raises(sf.InputError, match="download the table yourself"):
        sf.evaluate(upload(DATA), "y", "s", **options)
    with pytest.raises(sf.InputError, match="probabilities= is not computed in a warehouse"):
        sf.multiclass.evaluate(upload(DATA), "y", probabilities={0: "s", 1: "t"})
    assert fetched == []
