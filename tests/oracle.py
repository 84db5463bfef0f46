"""Expected values from scikit-learn and from counting pairs, with None where one is undefined."""

import warnings

import numpy as np
import polars as pl
import pytest
import samples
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
        "fbeta@2": where(tp + fp + fn, sk.fbeta_score, beta=2),
        "jaccard": where(tp + fp + fn, sk.jaccard_score),
        "youden_j": None if None in (recall, specificity) else recall + specificity - 1,
        "false_discovery_rate": over(fp, tp + fp),
        "false_omission_rate": over(fn, fn + tn),
        "positive_likelihood_ratio": where((tp + fn) * fp, _likelihood_ratio, nth=0),
        "negative_likelihood_ratio": where((tp + fn) * tn, _likelihood_ratio, nth=1),
        "lift": over(over(tp, tp + fp), over(tp + fn, w.sum())),
        "selection_rate": over(tp + fp, w.sum()),
        "positive_rate": over(tp + fn, w.sum()),
    }


def over(a, b):
    return None if a is None or not b else a / b


def _likelihood_ratio(y, called, sample_weight, nth):
    return sk.class_likelihood_ratios(y, called, sample_weight=sample_weight, labels=[0, 1])[nth]


def of_ranking(y, score, w):
    """With the arguments of `samples.RANKING`."""
    found = dict.fromkeys(samples.RANKING)
    # Ranks stand in for scores, since scikit-learn refuses infinities and rounds wide integers.
    ranks = np.unique(score, return_inverse=True)[1]
    for written, size in (("3", 3), ("40%", 0.4 * w.sum())):
        hits = hits_at_top(y, ranks, w, size)
        found[f"precision_at_top@{written}"] = over(hits, min(size, w.sum()))
        found[f"recall_at_top@{written}"] = over(hits, w[y == 1].sum())
    if y.any():
        found["average_precision"] = sk.average_precision_score(y, ranks, sample_weight=w)
        precision, recall, _ = sk.precision_recall_curve(y, ranks, sample_weight=w)
        found["recall_at_precision@0.6"] = recall[precision >= 0.6 - 1e-12].max()
        found["precision_at_recall@0.8"] = precision[recall >= 0.8 - 1e-12].max()
    if y.any() and not y.all():
        fpr, tpr, _ = sk.roc_curve(y, ranks, sample_weight=w, drop_intermediate=False)
        found["roc_auc"] = sk.roc_auc_score(y, ranks, sample_weight=w)
        found["gini"] = 2 * found["roc_auc"] - 1
        found["ks"] = np.abs(tpr - fpr).max()
        found["partial_auc@0.3"] = sk.roc_auc_score(y, ranks, sample_weight=w, max_fpr=0.3)
        found["recall_at_fpr@0.25"] = tpr[fpr <= 0.25 + 1e-12].max()
    return found


def hits_at_top(y, score, w, size):
    """Fill the budget tie by tie, from the highest score."""
    hits = 0.0
    for value in np.unique(score)[::-1]:
        tie = score == value
        taken = min(size, w[tie].sum())
        hits, size = hits + taken * np.average(y[tie], weights=w[tie]), size - taken
    return hits


def of_probabilities(y, p, w):
    def loss(rows):
        if not rows.any():
            return None
        return sk.log_loss(y[rows], p[rows], sample_weight=w[rows], labels=[0, 1])

    each = [loss(y == 0), loss(y == 1)]
    brier = sk.brier_score_loss(y, p, sample_weight=w, pos_label=1) if len(y) else None
    rate, has_both = over((w * y).sum(), w.sum()), None not in each
    guess = np.full(len(y), rate)
    bins = np.searchsorted(np.arange(1, 20) / 20, p)
    return {
        "log_loss": loss(y >= 0),
        "balanced_log_loss": np.mean(each) if has_both else None,
        "brier": brier,
        "normalized_entropy": (
            loss(y >= 0) / sk.log_loss(y, guess, sample_weight=w) if has_both else None
        ),
        "brier_skill": 1 - brier / (rate * (1 - rate)) if has_both else None,
        "calibration_ratio": over((w * p).sum(), (w * y).sum()),
        "calibration_error@20": over(np.abs(np.bincount(bins, w * (p - y))).sum(), w.sum()),
    }


def binary(frame, threshold=0.5, score="s"):
    """Each of `samples.EVERY`, for the label `y` and scores in [0, 1]."""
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
    """The variance that a 95% interval on the logit scale stands for, in a large sample."""
    value, low, high = (row[metric + end] for end in ("", "_low", "_high"))
    width = np.log(high / (1 - high)) - np.log(low / (1 - low))
    return (width / 2 / Z95 * value * (1 - value)) ** 2


def obuchowski(y, score, cluster):
    """The variance of the AUC of clustered rows, from her 1997 paper."""
    wins, losses = placements(y, score)
    size = cluster.max() + 1
    a, b = (
        np.bincount(cluster[y == side], part - part.mean(), size) / len(part)
        for side, part in ((1, wins), (0, losses))
    )

    def bessel(clusters):
        return len(set(clusters)) / (len(set(clusters)) - 1)

    within = bessel(cluster[y == 1]) * a @ a + bessel(cluster[y == 0]) * b @ b
    return within + 2 * bessel(cluster) * a @ b


def delong_variance_of(engine, rows, label="y", score="s", **options):
    """The engine's own. A constant has no variance, so a test against one has only this."""
    rows = pl.DataFrame(rows).with_columns(constant=0.5)
    found = engine.compare(rows, label, "constant", score, min_class_size=2, **options)
    return (((found["high"] - found["low"]) / 2 / Z95) ** 2).to_list()
