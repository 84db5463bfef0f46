"""Binary metrics against scikit-learn on random tables, and the invariants of every metric."""

from functools import cache
from itertools import permutations

import numpy as np
import oracle
import polars as pl
import pytest
import samples
from oracle import close
from samples import EVERY as ALL
from samples import RATES

from scoreframe.metrics import catalog

DATA = samples.synthetic()
ONE_OF_EACH_PATH = ["tp", "f1", "roc_auc", "ks", "log_loss", "calibration_error@20"]


@cache
def probabilities(dtype, is_weighted, label):
    scores = samples.PROBABILITIES[dtype]
    frame = samples.scored(dtype, scores, is_weighted=is_weighted, label=label)
    return frame, {key: oracle.binary(rows, 0.7) for key, rows in oracle.segments(frame).items()}


def agrees(surface, metrics, frame, expected, **options):
    found = surface.several(metrics, frame, by="g", weight=samples.weight_of(frame), **options)
    for key, row in expected.items():
        assert found[key] == close({name: row[name] for name in metrics}), frame.filter(g=key)


@pytest.mark.warehouses
@pytest.mark.parametrize("is_weighted", [False, True])
def test_every_metric_agrees_with_scikit_learn(surface, is_weighted):
    agrees(surface, ALL, *probabilities(pl.Float64, is_weighted, pl.Int8), threshold=0.7)


@pytest.mark.parametrize(
    ("dtype", "is_weighted", "label"),
    [
        (pl.Float32, False, pl.Boolean),
        (pl.Decimal(5, 2), True, pl.UInt8),
        (pl.Int32, False, pl.Float32),
        (pl.Boolean, True, pl.Float64),
    ],
    ids=str,
)
def test_every_type_agrees_with_scikit_learn(surface, dtype, is_weighted, label):
    agrees(surface, ONE_OF_EACH_PATH, *probabilities(dtype, is_weighted, label), threshold=0.7)


@cache
def closest_scores(dtype, is_weighted):
    frame = samples.scored(dtype, samples.SCORES[dtype], is_weighted=is_weighted)
    parts = oracle.segments(frame).items()
    return frame, {key: oracle.of_ranking(*oracle.used(rows, "y", "s")) for key, rows in parts}


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("dtype", samples.SCORES, ids=str)
def test_ranking_tells_the_closest_scores_apart(surface, dtype, is_weighted):
    agrees(surface, ["roc_auc", "average_precision"], *closest_scores(dtype, is_weighted))


def test_the_top_is_the_mean_over_all_orders_of_a_tie(surface):
    y, s = np.array([1, 1, 0, 0, 1, 0]), np.array([0.9, 0.5, 0.5, 0.5, 0.5, 0.1])
    orders = map(list, permutations(range(6)))
    hits = np.mean([y[order][np.argsort(-s[order], kind="stable")][:3].sum() for order in orders])
    found = surface.several(["precision_at_top@3", "recall_at_top@50%"], {"y": y, "s": s})
    assert list(found.values()) == close([hits / 3, hits / 3])


def test_whole_weights_are_repeated_rows_in_any_order_under_any_names(surface):
    repeated = DATA.select(pl.all().repeat_by("k").explode())
    named = DATA.with_columns(y=pl.col("y").replace_strict({1: "a", 0: "z"}))
    shuffled = named.sample(fraction=1, shuffle=True, seed=1)
    found = surface.several(ALL, shuffled, threshold=0.5, weight="k", positive="a")
    assert found == close(oracle.binary(repeated))


def test_scaling_weights_changes_no_rate(surface):
    factors = pl.DataFrame({"factor": [1e-90, 2.0**40, 1e90]})
    scaled = DATA.join(factors, how="cross").with_columns(w=pl.col("v") * pl.col("factor"))
    rates = [text for text in RATES if not text.endswith("top@3")]  # a budget is in weight
    expected = oracle.binary(DATA.rename({"v": "w"}))
    for found in surface.several(rates, scaled, by="factor", threshold=0.5, weight="w").values():
        assert found == close({name: expected[name] for name in rates})


def test_the_catalog_knows_each_range_and_direction():
    y = [0, 0, 1, 1, 0, 1, 0, 1]
    good, bad = (
        oracle.binary(pl.DataFrame({"y": y, "s": scores}))
        for scores in (
            [0.1, 0.2, 0.8, 0.9, 0.3, 0.7, 0.55, 0.45],
            [0.7, 0.2, 0.3, 0.75, 0.8, 0.1, 0.9, 0.35],
        )
    )
    for text in RATES:
        metric = catalog.find(text)
        assert metric.bounds[0] <= bad[text] <= metric.bounds[1]
        assert metric.better is None or (good[text] > bad[text]) == (metric.better == "higher"), (
            text
        )


@pytest.mark.warehouses
def test_no_rows_leave_every_rate_undefined(surface):
    found = surface.several(ALL, DATA.clear(), threshold=0.5)
    assert found == dict.fromkeys(catalog.COUNTS, 0) | dict.fromkeys(RATES)


@pytest.mark.python_only
def test_the_lowest_int128_ranks_lowest(surface):
    s = pl.Series([-(2**127), 1 - 2**127, 0, 2**127 - 1], dtype=pl.Int128)
    assert surface("roc_auc", {"y": [0, 1, 0, 1], "s": s}) == 0.75
