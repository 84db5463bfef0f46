"""`sf.multiclass`: the expressions and `evaluate`."""

import numpy as np
import oracle
import polars as pl
import pytest
import samples
from hypothesis import given
from oracle import close
from sklearn import metrics as sk
from surfaces import native_error

import scoreframe as sf

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

AVERAGED = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
PLAIN = ["accuracy", "balanced_accuracy", "mcc", "kappa"]
AVERAGES = ["macro", "micro", "weighted"]
ABSENT_CLASS = {
    "y": [0, 0, 2, 2],
    "0": [0.6, 0.3, 0.4, 0.1],
    "1": [0.3, 0.3, 0.1, 0.2],
    "2": [0.1, 0.4, 0.5, 0.7],
}


def of_labels(y, p, w):
    def where(is_defined, function, **options):
        return function(y, p, sample_weight=w, **options) if is_defined else None

    return {
        "accuracy": where(len(y), sk.accuracy_score),
        "balanced_accuracy": where(len({*y}) > 1, sk.balanced_accuracy_score),
        "mcc": where(len({*y}) > 1 and len({*p}) > 1, sk.matthews_corrcoef),
        "kappa": where(len({*y, *p}) > 1, sk.cohen_kappa_score),
    } | {
        f"{name}_{average}": where(len(y), function, average=average)
        for name, function in AVERAGED.items()
        for average in AVERAGES
    }


def of_probabilities(y, table, w):
    return {
        "log_loss": sk.log_loss(y, table, sample_weight=w),
        "brier": sk.brier_score_loss(y, table, sample_weight=w),
    } | {
        f"roc_auc_{mean}": sk.roc_auc_score(
            y, table, sample_weight=w, multi_class="ovr", average=mean
        )
        for mean in ("macro", "weighted")
    }


def label_expressions(weight):
    return [getattr(sf.multiclass, name)("y", "p", weight=weight) for name in PLAIN] + [
        getattr(sf.multiclass, name)("y", "p", average=mean, weight=weight).alias(f"{name}_{mean}")
        for name in AVERAGED
        for mean in AVERAGES
    ]


def forecast(rows=90):
    """Three classes with tied probabilities, in the columns `a`, `b` and `c`."""
    random = np.random.default_rng(0)
    table = random.multinomial(10, [1 / 3] * 3, rows) / 10
    y = [random.choice(list("abc"), p=0.8 * row + 0.2 / 3) for row in table]
    others = {"y": y, "w": random.uniform(0.1, 3, rows), "g": np.arange(rows) % 2}
    return pl.DataFrame(table, schema=list("abc")).with_columns(pl.DataFrame(others))


@given(frame=samples.classified())
def test_expressions_agree_with_scikit_learn(frame):
    values = label_expressions(samples.weight_of(frame))
    found = frame.group_by("g").agg(values).rows_by_key("g", named=True, unique=True)
    found["whole"] = frame.select(values).row(0, named=True)
    for key, rows in (oracle.segments(frame) | {"whole": frame}).items():
        assert found[key] == close(of_labels(*oracle.used(rows, "y", "p")))


@given(frame=samples.classified())
def test_evaluate_agrees_with_scikit_learn(engine, frame):
    found = engine.multiclass_evaluate(frame, "y", "p", by="g", weight=samples.weight_of(frame))
    for row, rows in zip(found.to_dicts(), oracle.segments(frame).values(), strict=True):
        y, p, w = oracle.used(rows, "y", "p")
        expected = of_labels(y, p, w) | {"n": len(y), "n_missing": rows.height - len(y)}
        names = found.columns[2:]
        assert [row[name] for name in names] == close([expected[name] for name in names])


@pytest.mark.parametrize("mode", ["in-memory", "streaming"])
@pytest.mark.parametrize("context", ["over", "rolling"])
def test_expressions_in_windows(context, mode):
    rows = forecast(30).with_row_index("time").with_columns(p=pl.col("y").shuffle(seed=0))
    values = [*label_expressions("w"), sf.multiclass.log_loss("y", list("abc"), weight="w")]
    if context == "over":
        query, window = rows.lazy().select(one.over("g") for one in values), rows.filter(g=1)
    else:
        query, window = rows.lazy().rolling("time", period="15i").agg(values), rows.tail(15)
    expected = of_labels(*oracle.used(window, "y", "p"))
    expected["log_loss"] = sk.log_loss(window["y"], window[list("abc")], sample_weight=window["w"])
    assert query.select(list(expected)).collect(engine=mode).row(-1, named=True) == close(expected)


@pytest.mark.parametrize("weight", [None, "w"])
def test_probability_expressions(weight):
    rows, classes = forecast(), list("abc")
    found = rows.group_by("g", maintain_order=True).agg(
        sf.multiclass.log_loss("y", classes, weight=weight),
        sf.multiclass.brier("y", classes, weight=weight),
        roc_auc_macro=sf.multiclass.roc_auc("y", classes, weight=weight),
        roc_auc_weighted=sf.multiclass.roc_auc("y", classes, average="weighted", weight=weight),
    )
    assert found.drop("g").to_dicts() == [
        close(of_probabilities(part["y"], part[classes], part[weight] if weight else None))
        for part in oracle.segments(rows).values()
    ]


@pytest.mark.parametrize("weight", [None, "w"])
def test_evaluate_predicts_the_first_most_probable_class(engine, weight):
    rows, classes = forecast(), list("abc")
    found = engine.multiclass_evaluate(rows, "y", probabilities=classes, by="g", weight=weight)
    for row, part in zip(found.to_dicts(), oracle.segments(rows).values(), strict=True):
        y, table, w = part["y"].to_numpy(), part[classes].to_numpy(), weight and part[weight]
        expected = of_labels(y, np.array(classes)[table.argmax(axis=1)], w)
        expected |= of_probabilities(y, table, w)
        names = found.columns[4:]
        assert [row[name] for name in names] == close([expected[name] for name in names])


def test_several_models_probabilities(engine, root):
    digits, models = pl.read_csv(root / "data" / "digits.csv"), ["logistic", "forest"]
    columns = {model: {digit: f"{model}_{digit}" for digit in range(10)} for model in models}
    found = engine.multiclass_evaluate(digits, "digit", probabilities=columns)
    assert found.columns == [
        *("model", "n", "n_missing", "accuracy", "balanced_accuracy", "precision_macro"),
        *("recall_macro", "f1_macro", "f1_weighted", "mcc", "kappa"),
        *("log_loss", "brier", "roc_auc_macro", "roc_auc_weighted"),
    ]
    assert found["model"].to_list() == models
    for model, row in zip(models, found.to_dicts(), strict=True):
        expected = of_probabilities(digits["digit"], digits[list(columns[model].values())], None)
        assert {name: row[name] for name in expected} == close(expected)


def test_a_class_missing_from_a_segment(engine):
    labels = {"y": [0, 1, 1, 0], "p": [0, 1, 1, 0]}
    assert engine.multiclass_evaluate(labels, "y", "p")["f1_macro"].item() == 1
    found = engine.multiclass_evaluate(ABSENT_CLASS, "y", probabilities=["0", "1", "2"])
    assert found.select("log_loss", "roc_auc_macro").row(0) == close((0.691155138147651, 0.875))


def test_top_k_accuracy_shares_credit_among_ties(root):
    digits = pl.read_csv(root / "data" / "digits.csv")
    columns = {digit: f"logistic_{digit}" for digit in range(10)}
    expected = sk.top_k_accuracy_score(digits["digit"], digits[list(columns.values())], k=2)
    assert digits.select(sf.multiclass.top_k_accuracy("digit", columns)).item() == close(expected)
    tied = pl.DataFrame({"y": ["b"], "a": [0.4], "b": [0.2], "c": [0.2], "d": [0.2]})
    assert tied.select(sf.multiclass.top_k_accuracy("y", list("abcd"), k=2)).item() == close(1 / 3)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [0, 0, 2, 3]}, "holds 3.*no column"),
        ({"1": [0.3, 0.3, 0.1, 0.5]}, r"add up to 1\.[23]"),
        ({"1": [0.3, 0.3, 0.1, float("nan")]}, "NaN"),
    ],
    ids=["no column", "sum", "NaN"],
)
def test_bad_probabilities(engine, columns, message):
    rows = pl.DataFrame(ABSENT_CLASS | columns)
    with engine.raises(message):
        engine.multiclass_evaluate(rows, "y", probabilities=["0", "1", "2"])
    with native_error(pl.exceptions.PolarsError, message):
        rows.select(sf.multiclass.log_loss("y", ["0", "1", "2"]))
