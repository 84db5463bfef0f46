"""Probabilities of many classes and lists of tags, beside scikit-learn's; and their intervals."""

import site
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import scoreframe as sf
from benchmarks import contenders
from benchmarks.measure import heading, lead, race, row

_ENGINES = {"Polars": "polars", "DuckDB": "duckdb"}
_TAGS = 1000


def forecasts(rows, classes, *, is_list=False):
    random = np.random.default_rng(0)
    y, chances = random.integers(0, classes, rows), random.exponential(size=(rows, classes))
    chances[np.arange(rows), y] += 2
    chances /= chances.sum(axis=1, keepdims=True)
    columns = {"p": chances} if is_list else {str(n): chances[:, n].copy() for n in range(classes)}
    return pl.DataFrame({"y": y} | columns)


def evaluate(frame, engine):
    found = sf.multiclass.evaluate(frame, "y", probabilities=frame.columns[1:], engine=engine)
    return found.select("roc_auc_macro", "log_loss").row(0)


def auc_and_log_loss(frame):
    from sklearn.metrics import log_loss, roc_auc_score

    # In the layout that `predict_proba` gives.
    table = frame["p"].to_numpy() if "p" in frame else frame.drop("y").to_numpy(order="c")
    y = frame["y"].to_numpy()
    return roc_auc_score(y, table, multi_class="ovr"), log_loss(y, table)


def tagged(rows, segments=100):
    """Up to five tags a row, of which the model finds most."""
    random = np.random.default_rng(0)
    true = random.integers(0, _TAGS, (rows, 5))
    found = np.where(random.random(true.shape) < 0.7, true, random.integers(0, _TAGS, true.shape))
    frame = pl.DataFrame({"g": random.integers(0, segments, rows), "y": true, "s0": found})
    return frame.with_columns(
        pl.col(name).arr.to_list().list.head(pl.lit(random.integers(1, 6, rows)))
        for name in ("y", "s0")
    )


def report(frame, engine):
    found = sf.classification_report(frame, "y", "s0", by="g", engine=engine)
    return found.filter(pl.col("average").is_in(["micro", "weighted", "samples"]))["f1"].to_numpy()


def _indicators(tags):
    from scipy.sparse import csr_array

    ends, flat = np.r_[0, tags.list.len().cum_sum()], tags.explode().to_numpy(writable=True)
    found = csr_array((np.ones(len(flat), np.int8), flat, ends), (len(tags), _TAGS))
    found.sum_duplicates()
    return found.sign()


def _binarized(tags):
    from sklearn.preprocessing import MultiLabelBinarizer

    binarizer = MultiLabelBinarizer(classes=range(_TAGS), sparse_output=True)
    return binarizer.fit_transform(tags.to_list())


def report_loop(frame, encode):
    from sklearn.metrics import classification_report

    options = {"output_dict": True, "zero_division": 0}
    reports = (
        classification_report(encode(rows["y"]), encode(rows["s0"]), **options)
        for rows in contenders.segments_of(frame)
    )
    averages = ("micro avg", "weighted avg", "samples avg")
    return np.array([one[name]["f1-score"] for one in reports for name in averages])


def _on_each_engine(work):
    return {title: partial(work, engine=engine) for title, engine in _ENGINES.items()}


def probabilities(rows):
    heading(f"{rows:,} rows", *_ENGINES, "scikit-learn", "Lead of Polars")
    for title, is_list in (("100 columns", False), ("an array of 100", True)):
        entered = _on_each_engine(evaluate) | {"scikit-learn": auc_and_log_loss}
        found = race(forecasts(rows, 100, is_list=is_list), entered)
        row(title, *found.values(), lead(found, "Polars", "scikit-learn"))


def growth(rows):
    heading(f"{rows:,} rows", "10 classes", "100", "1,000", "Growth")
    races = [
        race(forecasts(rows, classes), _on_each_engine(evaluate)) for classes in (10, 100, 1000)
    ]
    for title in _ENGINES:
        few, more, most = each = [found[title] for found in races]
        row(title, *each, f"{more.seconds / few.seconds:.1f}x, {most.seconds / more.seconds:.1f}x")


def tags(rows):
    loops = {
        "scikit-learn loop, `MultiLabelBinarizer`": partial(report_loop, encode=_binarized),
        "the same, indicators built by hand": partial(report_loop, encode=_indicators),
    }
    heading("Multilabel report", *_ENGINES, *loops, "Leads of Polars")
    found = race(tagged(rows), _on_each_engine(report) | loops)
    title = f"{rows:,} rows, {_TAGS:,} tags, 100 segments"
    row(title, *found.values(), ", ".join(lead(found, "Polars", loop) for loop in loops))


def coverage(rows):
    site.addsitedir(str(Path(__file__).parents[1] / "tests"))
    import class_samples
    import simulation

    metrics = [*class_samples.OF_LABELS, *class_samples.MEANS]
    heading("Segments of", "Coverage", "p < 0.05")
    for title, size, cluster_size in (
        ("300 rows", 300, 1),
        ("50 rows", 50, 1),
        ("60 clusters of 5", 300, 5),
    ):
        sample = class_samples.synthetic(rows // 300, size, cluster_size=cluster_size, seed=1)
        asked = {"probabilities": "ps", "metrics": metrics}
        truth = sf.multiclass.evaluate(sample, "y", **asked).select(metrics).row(0, named=True)
        options = {"by": "g", "confidence": 0.95, "cluster": "c" if cluster_size > 1 else None}
        found = sf.multiclass.evaluate(sample, "y", **asked, **options)
        tests = sf.multiclass.compare(
            sample, "y", "s", "t", metrics=class_samples.OF_LABELS, **options
        )
        shares = simulation.coverage(found, truth), simulation.false_alarms(tests)
        row(title, *(_extremes(by_metric) for by_metric in shares))


def _extremes(shares):
    ends = min(shares, key=shares.get), max(shares, key=shares.get)
    return " to ".join(f"{shares[name]:.1%} (`{name}`)" for name in ends)


def run(rows):
    probabilities(rows // 200)
    growth(rows // 200)
    tags(rows // 10)
    coverage(rows // 10)
