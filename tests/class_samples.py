"""Tables of classes and tags for the tests, and their metrics from scikit-learn or brute force."""

from itertools import combinations, permutations

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics as sk

from scoreframe.metrics import multiclass

OF_LABELS = list(multiclass.PAIRED)
MEANS = ["log_loss", "brier", "top_k_accuracy@2"]
OF_PROBABILITIES = [
    *MEANS,
    *("roc_auc_macro", "roc_auc_weighted", "roc_auc_ovo", "calibration_error@5"),
]
_WEIGHTS = st.sampled_from([0.0, 1.0, 2.0]) | st.floats(0.01, 100)


def _examples(is_weighted, **columns):
    """Hypothesis' examples, with nulls, as the segments `g` of one table."""
    columns |= {"w": (pl.Float64, _WEIGHTS)} if is_weighted else {}
    cells = (st.tuples(values, st.integers(0, 9)) for _, values in columns.values())
    rows = st.tuples(*(cell.map(lambda x: None if x[1] == 9 else x[0]) for cell in cells))
    schema, found = {name: dtype for name, (dtype, _) in columns.items()}, []

    @given(st.lists(rows, min_size=1, max_size=6) | st.lists(rows, min_size=15, max_size=30))
    def collect(example):
        frame = pl.DataFrame(example, schema, orient="row")
        found.append(frame.with_columns(g=pl.lit(len(found) or None, pl.Int32)))

    collect()
    return pl.concat(found)


def classified(*, is_weighted):
    """Columns `y` and `p`, where class 0 is never predicted and class 11 only predicted."""
    labels, predictions = st.sampled_from([0, 1, 2, 10]), st.sampled_from([1, 2, 10, 11])
    return _examples(is_weighted, y=(pl.Int64, labels), p=(pl.Int32, predictions))


def forecast(*, is_weighted):
    """Labels `y` from 0 to 3, and tied probabilities as the list `p` and the columns "0" to "3"."""
    counts = st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any)
    shares = counts.map(lambda parts: [part / sum(parts) for part in parts])
    rows = _examples(is_weighted, y=(pl.Int8, st.integers(0, 3)), p=(pl.List(pl.Float64), shares))
    return rows.with_columns(pl.col("p").list.get(n).alias(str(n)) for n in range(4))


def tagged(*, is_weighted):
    """Lists `y` and `p`, with repeats, where tag 1 is never predicted and 30 only predicted."""
    y, p = (st.lists(st.sampled_from(tags), max_size=3) for tags in ([1, 2, 10], [2, 10, 30]))
    return _examples(is_weighted, y=(pl.List(pl.Int64), y), p=(pl.List(pl.Int32), p))


def synthetic(segments, rows, *, cluster_size=1, seed=0):
    """Segments `g` of one population of four uneven grades `y`, in clusters `c` of alike rows.

    Two equally good models have the probabilities `ps` and `pt`, and the predictions `s` and `t`.
    `k` are whole weights, and `v` fractional ones.
    """
    random, size = np.random.default_rng(seed), segments * rows
    cluster = np.arange(size) // cluster_size
    y = random.choice(4, size, p=[0.4, 0.3, 0.2, 0.1])[cluster]
    shared = 0.7 * random.normal(size=(size, 4))[cluster] - 0.9 * abs(y[:, None] - np.arange(4))
    columns = {"g": np.arange(size) // rows, "c": cluster, "y": y}
    for name in "st":
        chances = softmax(shared + 0.7 * random.normal(size=(size, 4)), axis=1)
        columns |= {f"p{name}": chances, name: chances.argmax(axis=1)}
    weights = {"k": random.integers(1, 4, size), "v": random.uniform(0.2, 3, size)}
    return pl.DataFrame(columns | weights)


def of_labels(y, p, w):
    def where(is_defined, function, **options):
        return function(y, p, sample_weight=w, **options) if is_defined else None

    found = {
        "accuracy": where(len(y), sk.accuracy_score),
        "balanced_accuracy": where(len({*y}) > 1, sk.balanced_accuracy_score),
        "mcc": where(len({*y}) > 1 and len({*p}) > 1, sk.matthews_corrcoef),
        "kappa": where(len({*y, *p}) > 1, sk.cohen_kappa_score),
    }
    for kind in ("linear", "quadratic"):  # with every grade listed, its places are the values
        options = {"weights": kind, "labels": range(12)}
        found[f"kappa_{kind}"] = where(len({*y, *p}) > 1, sk.cohen_kappa_score, **options)
    for average in ("macro", "micro", "weighted"):
        rates = where(len(y), sk.precision_recall_fscore_support, average=average) or [None] * 3
        found |= {
            f"{n}_{average}": x for n, x in zip(("precision", "recall", "f1"), rates, strict=False)
        }
    return found


def of_probabilities(y, table, w):
    """By `OF_PROBABILITIES`, for labels that are positions in the table's rows."""
    if not len(y):
        return dict.fromkeys(OF_PROBABILITIES)
    table, present = np.array(list(table)), np.unique(y)
    options = {"sample_weight": w, "labels": range(table.shape[1])}

    def area(positive, among):
        return sk.roc_auc_score(
            y[among] == positive, table[among, positive], sample_weight=w[among]
        )

    areas = [area(one, y >= 0) for one in present if len(present) > 1]
    duels = [area(a, np.isin(y, pair)) for pair in combinations(present, 2) for a in pair]
    supports = [w[y == one].sum() for one in present]
    credits = [_over_all_orders(row, label) for row, label in zip(table, y, strict=True)]
    top, bins = table.max(axis=1), np.searchsorted(np.arange(1, 5) / 5, table.max(axis=1))
    gaps = np.bincount(bins, w * (top - (table.argmax(axis=1) == y)))
    return {
        "log_loss": sk.log_loss(y, table, **options),
        "brier": sk.brier_score_loss(y, table, **options),
        "top_k_accuracy@2": np.average(credits, weights=w),
        "roc_auc_macro": np.mean(areas) if areas else None,
        "roc_auc_weighted": np.average(areas, weights=supports) if areas else None,
        "roc_auc_ovo": np.mean(duels) if duels else None,
        "calibration_error@5": abs(gaps).sum() / w.sum(),
    }


def _over_all_orders(chances, label):
    orders = (
        sorted(order, key=lambda n: -chances[n]) for order in permutations(range(len(chances)))
    )
    return np.mean([label in order[:2] for order in orders])
