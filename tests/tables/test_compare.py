"""`compare`: paired tests, their adjustment and the verdicts."""

import numpy as np
import oracle
import polars as pl
import pytest
import samples
import simulation
from oracle import Z95, close
from polars.testing import assert_frame_equal
from scipy import stats
from surfaces import Engine

import scoreframe as sf
from scoreframe.compute import delong

DATA = samples.synthetic()
PAIRED = ["fnr", "kappa", "fbeta@2", "roc_auc", "average_precision", "balanced_log_loss", "brier"]


def error_of(row):
    return (row["high"] - row["low"]) / 2 / Z95


@pytest.mark.warehouses
def test_values_and_delong_against_outside_ones(engine):
    found = engine.compare(DATA, "y", "s", "t", by="g", metrics=PAIRED)
    assert found.columns == [
        *("g", "model", "metric", "n", "n_positive", "n_missing", "n_missing_candidate"),
        *("baseline_value", "candidate_value", "difference", "low", "high"),
        *("p_value", "q_value", "verdict"),
    ]
    for key, rows in oracle.segments(DATA).items():
        old, new = oracle.binary(rows), oracle.binary(rows, score="t")
        values = found.filter(g=key).select("metric", "^.*_value$", "difference")
        assert values.drop("p_value", "q_value").rows() == close(
            [(name, old[name], new[name], new[name] - old[name]) for name in PAIRED]
        )
        auc = found.row(
            by_predicate=(pl.col("g") == key) & (pl.col("metric") == "roc_auc"), named=True
        )
        error = oracle.delong_variance(*oracle.used(rows, "y", "t", "s")[:3]) ** 0.5
        p_value = 2 * stats.norm.sf(abs(auc["difference"]) / error)
        assert (error_of(auc), auc["p_value"]) == close((error, p_value))


def test_means_have_the_paired_standard_error(engine):
    y, s, t, _ = oracle.used(DATA, "y", "s", "t")
    terms = {
        "brier": lambda p: (y - p) ** 2,
        "log_loss": lambda p: -np.log(np.where(y, p, 1 - p)),
        "accuracy": lambda p: ((p >= 0.5) == y).astype(float),
    }
    found = engine.compare(DATA, "y", "s", "t", metrics=list(terms)).to_dicts()
    assert list(map(error_of, found)) == close([stats.sem(f(t) - f(s)) for f in terms.values()])


def test_p_values_are_adjusted_within_each_candidate_and_metric(engine):
    rows = samples.synthetic(1200, segments=12).with_columns(u=pl.col("s") ** 2)
    rows = pl.concat([rows, rows.head(5).with_columns(g=pl.lit(99, pl.Int64))])
    found = engine.compare(rows, "y", "s", ["u", "t"], by="g", metrics=["roc_auc", "f1"])
    assert found.filter(g=99)["verdict"].unique().to_list() == ["untested"]
    for family in found.drop_nulls("p_value").partition_by("model", "metric"):
        assert family["q_value"].to_list() == close(
            stats.false_discovery_control(family["p_value"])
        )


@pytest.mark.parametrize("name", ["duckdb", "sql"])
@pytest.mark.parametrize(
    "options", [{}, {"weight": "v", "cluster": "c"}], ids=["plain", "clusters"]
)
def test_duckdb_agrees_with_polars(name, options):
    rows = DATA.with_columns(c=pl.int_range(pl.len()) % 70)
    options = options | {"by": "g", "metrics": PAIRED, "margin": 0.01}
    for function, other in {"compare": "t", "compare_segments": "k"}.items():
        found = getattr(Engine(name), function)(rows, "y", "s", other, **options)
        assert found.rows() == close(getattr(sf, function)(rows, "y", "s", other, **options).rows())


@pytest.mark.python_only
def test_totals_are_a_family_of_their_own(engine):
    whole = engine.compare(DATA, "y", "s", "t", by="g", totals="overall").filter(grouped_by="")
    assert whole["q_value"].item() == whole["p_value"].item()
    assert whole["n"].item() == DATA.height


@pytest.mark.warehouses
def test_only_shared_rows_are_compared(engine):
    position = pl.int_range(pl.len())
    gaps = {"y": position < 5, "s": position.is_between(3, 14), "t": position.is_between(10, 29)}
    rows = DATA.with_columns(pl.when(~gap).then(name).alias(name) for name, gap in gaps.items())
    found = engine.compare(rows, "y", "s", "t").row(0, named=True)
    assert (found["n"], found["n_missing"], found["n_missing_candidate"]) == (270, 30, 15)
    assert found["baseline_value"] == close(oracle.binary(DATA[30:])["roc_auc"])


@pytest.mark.warehouses
def test_the_same_ranking_is_equivalent(engine):
    s = np.array([0.1, 0.2, 0.3, 0.6, 0.5, 0.8, 0.9])
    rows = {"y": [0, 0, 0, 0, 1, 1, 1], "s": s, "t": 2 * s}
    found = engine.compare(rows, "y", "s", "t", min_class_size=2)
    assert found.select("difference", "p_value", "verdict").rows() == [(0, 1, "equivalent")]


def test_a_difference_without_variance_is_untested(engine):
    rows = {"y": [0, 1] * 10, "s": [0, 1] * 10, "t": [1, 0] * 10}
    found = engine.compare(rows, "y", "s", "t")
    assert found.select("difference", "p_value", "verdict").rows() == [(-1, None, "untested")]


@pytest.mark.warehouses
@pytest.mark.parametrize("options", [{}, {"cluster": "c"}, {"weight": "w"}], ids=str)
def test_a_proportion_needs_only_its_own_denominator(engine, options):
    row = pl.int_range(150)
    rows = pl.select(y=row < 1, s=(row < 5) * 0.9, t=(row > 5) * 0.9, c=row, w=1 + row % 2)
    metrics = ["accuracy", "specificity", "recall", "precision", "npv", "f1"]
    found = engine.compare(rows, "y", "s", "t", metrics=metrics, **options)
    assert found["verdict"].to_list() == ["worse"] * 2 + ["untested"] * 4


def test_a_proportion_that_turns_in_every_row_has_the_sign_tests_error(engine):
    rows = {"y": [0, 1] * 18, "s": [0, 1] * 18, "t": [1, 0] * 18}
    found = engine.compare(rows, "y", "s", "t", metrics="accuracy")
    assert found.select("p_value", "verdict").row(0) == (close(2 * stats.norm.sf(6)), "worse")


def test_verdicts_follow_each_metrics_direction_and_margin(engine):
    def verdicts(*models, margin=0.0):
        found = engine.compare(DATA, "y", *models, metrics=["roc_auc", "brier"], margin=margin)
        return found["verdict"].to_list()

    assert verdicts("s", "t") == ["better", "better"]
    assert verdicts("t", "s") == ["worse", "worse"]
    assert verdicts("s", "t", margin={"roc_auc": 0.1, "brier": 0.2}) == ["unclear", "equivalent"]


def test_a_better_model_is_better_by_every_metric_that_has_a_direction(engine):
    rows = DATA.with_columns(t=pl.col("t") * 0.8 + pl.col("y") * 0.2)
    found = engine.compare(rows, "y", "s", "t", metrics=samples.SMOOTH)
    verdicts = dict(found.select("metric", "verdict").rows())
    neutral = [
        verdicts.pop(name) for name in ("selection_rate", "positive_rate", "calibration_ratio")
    ]
    assert set(verdicts.values()) == {"better"}
    assert neutral == ["lower", "equivalent", "lower"]


def test_a_margin_moves_the_null_hypothesis(engine):
    row = engine.compare(DATA, "y", "s", "t", margin=0.05).row(0, named=True)
    expected = stats.foldnorm(0.05 / error_of(row), scale=error_of(row)).sf(row["difference"])
    assert row["p_value"] == close(expected)


def test_frequency_weights_equal_the_expanded_table(engine):
    expanded = DATA.select(pl.all().repeat_by("k").explode())
    expected = sf.compare(expanded, "y", "s", "t", metrics=PAIRED)
    found = engine.compare(DATA, "y", "s", "t", metrics=PAIRED, weight="k", weight_kind="frequency")
    assert found.drop("n", "n_positive").rows() == close(expected.drop("n", "n_positive").rows())


@pytest.mark.parametrize("population", [simulation.PLAIN, simulation.DOWN_SAMPLED], ids=repr)
def test_equal_models_raise_few_alarms(population):
    rows = population.sample(segments=1500, rows=400)
    found = sf.compare(rows, "y", "s", "t", by="g", weight="w", metrics=samples.SMOOTH)
    alarms = simulation.false_alarms(found.filter(pl.col("metric") != "positive_rate"))
    assert {name: share for name, share in alarms.items() if not 0.03 <= share <= 0.07} == {}


def test_the_planted_segment_is_found_and_no_other(engine, root):
    churn = pl.read_parquet(root / "data" / "churn.parquet")
    found = engine.compare(churn, "churned", "champion", "challenger", by=["country", "device"])
    assert found.filter(verdict="worse").select("country", "device").rows() == [("BR", "android")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["calibration_error"]}, "'calibration_error' has no test"),
        ({"margin": -0.1}, "margin"),
        ({"margin": {"f1": 0.1}}, "margin names.*f1"),
    ],
)
def test_bad_arguments(engine, options, message):
    with engine.raises(message):
        engine.compare(DATA, "y", "s", "t", **options)


@pytest.mark.parametrize("by", [[], ["g"]], ids=["whole", "segments"])
@pytest.mark.parametrize("dtype", samples.SCORES, ids=str)
def test_the_shortcut_for_auc_equals_the_general_way(dtype, by, monkeypatch):
    rows = samples.scored(dtype, samples.SCORES[dtype], is_weighted=False)
    rows = rows.with_columns(t=pl.col("s").shuffle(1), u=pl.col("s").reverse())
    options = {"by": by, "metrics": ["gini", "roc_auc"], "min_class_size": 2}
    found = [sf.compare(one, "y", "s", ["t", "u"], **options) for one in (rows, rows.clear())]
    monkeypatch.setattr(delong, "applies", lambda *_: False)
    for own, one in zip(found, (rows, rows.clear()), strict=True):
        assert_frame_equal(own, sf.compare(one, "y", "s", ["t", "u"], **options), abs_tol=1e-9)
    assert found[0]["p_value"].is_not_null().any()


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Int8], ids=str)
@pytest.mark.parametrize("design", [{}, {"cluster": "c"}], ids=["rows", "clusters"])
def test_counting_by_rank_equals_summing_weights_of_one(engine, dtype, design):
    rows = samples.scored(dtype, samples.SCORES[dtype], is_weighted=False)
    rows = rows.with_columns(t=pl.col("s").shuffle(1), c=pl.int_range(pl.len()) // 2, one=1.0)
    options = {"by": "g", "min_class_size": 2} | design

    def results(**weight):
        tests = engine.compare(rows, "y", "s", "t", metrics="roc_auc", **options, **weight)
        ranked = ["roc_auc", "average_precision"]
        ends = engine.evaluate(rows, "y", "s", metrics=ranked, confidence=0.95, **options, **weight)
        return tests, ends

    counted = results()
    for own, weighed in zip(counted, results(weight="one"), strict=True):
        assert_frame_equal(own, weighed, abs_tol=1e-9)
    assert counted[0]["p_value"].is_not_null().any()
    assert counted[1]["average_precision_low"].is_not_null().any()


@pytest.mark.parametrize("design", [{}, {"weight": "v"}, {"cluster": "c"}], ids=str)
def test_rows_keep_their_terms_when_polars_streams_them_in_many_batches(design):
    rows = DATA.with_columns(c=pl.int_range(pl.len()) // 2)
    options = {"by": "g", "metrics": PAIRED, "totals": "overall"} | design
    with pl.Config(streaming_chunk_size=7):
        found = sf.compare(rows, "y", "s", "t", engine="polars", **options)
    assert_frame_equal(found, sf.compare(rows, "y", "s", "t", engine="duckdb", **options))
