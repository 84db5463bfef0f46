"""Binary metrics against scikit-learn on random tables, and the invariants of every metric."""

import oracle
import polars as pl
import pytest
import samples
from hypothesis import given
from oracle import close
from sklearn.metrics import fbeta_score
from surfaces import run_sql

import scoreframe as sf
from scoreframe.metrics import catalog

ALL = list(catalog.METRICS)
RATES = [name for name in ALL if name not in catalog.COUNTS]
DATA = samples.synthetic()


@given(frame=samples.scored(samples.PROBABILITIES))
def test_every_metric_agrees_with_scikit_learn(surface, frame):
    found = surface.several(ALL, frame, by="g", threshold=0.7, weight=samples.weight_of(frame))
    for key, rows in oracle.segments(frame).items():
        assert found[key] == close(oracle.binary(rows, threshold=0.7))


# AUC alone, and AUC with the others, take different paths.
@pytest.mark.parametrize("metrics", [["roc_auc"], list(catalog.of_kind("ranking"))], ids=len)
@given(frame=samples.scored(samples.SCORES))
def test_ranking_tells_the_closest_scores_apart(surface, metrics, frame):
    weight = samples.weight_of(frame)
    found = surface.several(metrics, frame, by="g", weight=weight)
    found["whole"] = surface.several(metrics, frame, weight=weight)
    for key, rows in (oracle.segments(frame) | {"whole": frame}).items():
        expected = oracle.of_ranking(*oracle.used(rows.cast({"y": pl.Int8}), "y", "s"))
        assert found[key] == close({name: expected[name] for name in metrics})


@pytest.mark.parametrize("beta", [0.5, 2])
def test_fbeta(beta):
    expected = fbeta_score(DATA["y"], DATA["s"] >= 0.5, beta=beta, sample_weight=DATA["v"])
    in_polars = DATA.select(sf.fbeta("y", "s", beta=beta, threshold=0.5, weight="v"))
    call = f"sf_fbeta(y, s, beta := {beta}, threshold := 0.5, weight := v)"
    assert in_polars["fbeta"].item() == close(expected)
    assert run_sql(f"SELECT {call} FROM t", DATA).item() == close(expected)


def test_row_order_changes_nothing(surface):
    shuffled = DATA.sample(fraction=1, shuffle=True, seed=1)
    expected = oracle.binary(DATA.rename({"v": "w"}))
    assert surface.several(ALL, shuffled, threshold=0.5, weight="v") == close(expected)


def test_whole_weights_are_repeated_rows(surface):
    repeated = DATA.select(pl.all().repeat_by("k").explode())
    assert surface.several(ALL, DATA, threshold=0.5, weight="k") == close(oracle.binary(repeated))


@pytest.mark.parametrize("factor", [1e-30, 2.0**40, 1e30])
def test_scaling_weights_changes_no_rate(surface, factor):
    scaled, expected = (
        DATA.with_columns(w=pl.col("v") * factor),
        oracle.binary(DATA.rename({"v": "w"})),
    )
    found = surface.several(RATES, scaled, threshold=0.5, weight="w")
    assert found == close({name: expected[name] for name in RATES})


def test_renaming_the_classes_changes_nothing(surface):
    named = DATA.with_columns(y=pl.col("y").replace_strict({1: "a", 0: "z"}))
    assert surface.several(ALL, named, threshold=0.5, positive="a") == close(oracle.binary(DATA))


def test_the_catalog_knows_each_range_and_direction(surface):
    good, bad = (
        surface.several(RATES, {"y": [0, 0, 1, 1, 0, 1], "s": scores}, threshold=0.5)
        for scores in ([0.1, 0.2, 0.8, 0.9, 0.3, 0.7], [0.7, 0.2, 0.3, 0.9, 0.8, 0.1])
    )
    for name in RATES:
        metric = catalog.METRICS[name]
        assert metric.bounds[0] <= bad[name] <= metric.bounds[1]
        assert (good[name] > bad[name]) == (metric.better == "higher")


@pytest.mark.warehouses
def test_no_rows_leave_every_rate_undefined(surface):
    found = surface.several(ALL, DATA.clear(), threshold=0.5)
    assert found == dict.fromkeys(catalog.COUNTS, 0) | dict.fromkeys(RATES)
