"""Expected values from scikit-learn and from counting pairs, with None where one is undefined."""

import warnings

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

Z95 = 1.959963984540054


def close(expected, tolerance=1e-9):
    """Equal to numbers within the tolerance, however they are nested, and to nothing else."""
    match expected:
        case dict():
            return {name: close(value, tolerance) for name, value in expected.items()}
        case list() | tuple():
            return type(expected)(close(value, tolerance) for value in expected)
        case np.ndarray():
            return close(expected.tolist(), tolerance)
        case None | str():
            return expected
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def used(frame, *columns):
    """These columns and the weight, as arrays, in the rows that count."""
    weighted = frame if "w" in frame else frame.with_columns(w=1.0)
    rows = weighted.drop_nulls([*columns, "w"]).filter(pl.col("w") != 0)
    return [rows[name].to_numpy() for name in columns] + [rows["w"].cast(float).to_numpy()]


def segments(frame, key="g"):
    """Each segment's rows, without those of weight 0, in the order of results."""
    rows = frame.filter(pl.col("w").ne_missing(0)) if "w" in frame else frame
    parts = rows.sort(key, nulls_last=True).partition_by(key, as_dict=True)
    return {name: part for (name,), part in parts.items()}


def of_hard_labels(y, called, w):
    cells = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
    counts = {name: w[(y == a) & (called == p)].sum() for name, (a, p) in cells.items()}
    tp, fp, fn, tn = counts.values()

    def where(is_defined, function, flip=False, **options):
        if not is_defined:
            return None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pair = (1 - y, 1 - called) if flip else (y, called)
            return function(*pair, sample_weight=w, **options)

    recall, specificity = where(tp + fn, sk.recall_score), where(tn + fp, sk.recall_score, True)
    return counts | {
        "accuracy": where(len(y), sk.accuracy_score),
        "precision": where(tp + fp, sk.precision_score),
        "recall": recall,
        "f1": where(tp + fp + fn, sk.f1_score),
        "specificity": specificity,
        "npv": where(tn + fn, sk.precision_score, True),
        "fpr": None if specificity is None else 1 - specificity,
        "fnr": None if recall is None else 1 - recall,
        "balanced_accuracy": where((tp + fn) * (tn + fp), sk.balanced_accuracy_score),
        "mcc": where((tp + fn) * (tn + fp) * (tp + fp) * (tn + fn), sk.matthews_corrcoef),
        "kappa": where(len({*y, *called}) > 1, sk.cohen_kappa_score),
    }


def of_ranking(y, score, w):
    found = dict.fromkeys(("roc_auc", "average_precision", "ks"))
    # Ranks stand in for scores, since scikit-learn refuses infinities and rounds wide integers.
    ranks = np.unique(score, return_inverse=True)[1]
    if y.any():
        found["average_precision"] = sk.average_precision_score(y, ranks, sample_weight=w)
    if y.any() and not y.all():
        fpr, tpr, _ = sk.roc_curve(y, ranks, sample_weight=w)
        found["roc_auc"] = sk.roc_auc_score(y, ranks, sample_weight=w)
        found["ks"] = np.abs(tpr - fpr).max()
    return found


def of_probabilities(y, p, w):
    def loss(rows):
        if not rows.any():
            return None
        return sk.log_loss(y[rows], p[rows], sample_weight=w[rows], labels=[0, 1])

    each = [loss(y == 0), loss(y == 1)]
    return {
        "log_loss": loss(y >= 0),
        "balanced_log_loss": None if None in each else np.mean(each),
        "brier": sk.brier_score_loss(y, p, sample_weight=w, pos_label=1) if len(y) else None,
    }


def binary(frame, threshold=0.5, score="s"):
    """Every metric of the catalog, for the label `y` and scores in [0, 1]."""
    y, s, w = used(frame.cast({"y": pl.Int64}), "y", score)
    called = (s >= s.dtype.type(threshold)) if s.dtype.kind == "f" else s.astype(float) >= threshold
    return (
        of_hard_labels(y, called.astype(int), w)
        | of_ranking(y, s, w)
        | of_probabilities(y, s.astype(float), w)
    )


def placements(y, score):
    """Each positive's and each negative's share of the pairs that it wins, ties counting half."""
    wins = (np.sign(score[y == 1][:, None] - score[y == 0][None, :]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def delong_variance(y, score, other=None):
    """Of one AUC, or of its difference from another's."""
    parts = placements(y, score)
    if other is not None:
        parts = [own - theirs for own, theirs in zip(parts, placements(y, other), strict=True)]
    return sum(part.var(ddof=1) / len(part) for part in parts)


def variance_behind(row, metric="roc_auc"):
    """The variance that a 95% interval on the logit scale stands for."""
    value, low, high = (row[metric + end] for end in ("", "_low", "_high"))
    width = np.log(high / (1 - high)) - np.log(low / (1 - low))
    return (width / 2 / Z95 * value * (1 - value)) ** 2
