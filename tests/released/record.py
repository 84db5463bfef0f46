"""What programs can rely on in a release. Run with that release installed, this saves it here.

`interface.json` has its names, arguments, flags and results. `saved.duckdb.gz` is a database with
its macros, and with a view on each of `QUERIES`.
"""

import gzip
import inspect
import json
import tempfile
from pathlib import Path

import duckdb
import polars as pl
import typer

import scoreframe as sf
import scoreframe.cli

FOLDER = Path(__file__).parent
_ROW = pl.int_range(90)
DATA = pl.select(
    g=(_ROW % 2).cast(pl.String),
    y=(_ROW * 7 % 11 < 4).cast(pl.Int64),
    w=_ROW % 3 + 0.5,
).with_columns(
    s=((_ROW * 13 % 17) / 25 + pl.col("y") / 4 + 0.01).round(2),
    t=((_ROW * 5 % 19) / 30 + pl.col("y") / 3 + 0.01).round(2),
    a=_ROW * 7 % 11 % 3,
    b=_ROW * 7 % 11 % 4 % 3,
)
DATA = DATA.with_columns(u=1 - pl.col("s"), z=pl.col("y").replace_strict({0: "u", 1: "s"}))

_CUT = "accuracy precision recall f1 specificity npv fpr fnr balanced_accuracy mcc kappa".split()  # noqa: SIM905
_SCORED = "roc_auc average_precision ks log_loss balanced_log_loss brier".split()  # noqa: SIM905
_OF_CLASSES = "accuracy balanced_accuracy precision recall f1 mcc kappa".split()  # noqa: SIM905
CALLS = {
    "expressions": lambda: DATA.select(
        *(getattr(sf, name)("y", "s", threshold=0.5, weight="w") for name in [*_CUT, "confusion"]),
        *(getattr(sf, name)("z", "s", positive="s") for name in _SCORED),
        sf.fbeta("y", "s", beta=2, threshold=0.5),
    ).unnest("confusion"),
    "multiclass expressions": lambda: DATA.select(
        *(getattr(sf.multiclass, name)("a", "b") for name in _OF_CLASSES),
        *(
            getattr(sf.multiclass, name)("z", ["s", "u"])
            for name in ("log_loss", "brier", "roc_auc")
        ),
        sf.multiclass.top_k_accuracy("z", ["s", "u"], k=1),
    ),
    "evaluate": lambda: sf.evaluate(
        DATA, "y", ["s", "t"], by="g", totals="overall", confidence=0.9
    ),
    "compare": lambda: sf.compare(DATA, "y", "s", "t", metrics=["roc_auc", "brier"], weight="w"),
    "roc_curve": lambda: sf.roc_curve(DATA, "y", "s", max_points=6),
    "pr_curve": lambda: sf.pr_curve(DATA, "y", "s", weight="w", max_points=6),
    "calibration_curve": lambda: sf.calibration_curve(DATA, "y", "s", bins=4, strategy="quantile"),
    "best_threshold": lambda: sf.best_threshold(DATA, "y", "s", at_least={"npv": 0.8}),
    "confusion_matrix": lambda: sf.confusion_matrix(DATA, "a", "b"),
    "classification_report": lambda: sf.classification_report(DATA, "a", "b"),
    "multiclass.evaluate": lambda: sf.multiclass.evaluate(DATA, "z", probabilities=["s", "u"]),
}
QUERIES = {
    "cut": f"SELECT {', '.join(f'sf_{m}(y, s, 0.5, w) AS {m}' for m in _CUT)} FROM t",
    "scored": f"SELECT {', '.join(f'sf_{m}(y, s) AS {m}' for m in _SCORED)} FROM t",
    "others": "SELECT unnest(sf_confusion(y, s, threshold := 0.5)), sf_fbeta(y, y, 2) AS f FROM t",
    "evaluate": "FROM sf_evaluate('t', 'y', ['s', 't'], ['g'], 'w', confidence := 0.9)",
    "compare": "FROM sf_compare('t', 'y', 's', 't', metrics := ['roc_auc', 'f1'])",
    "roc_curve": "FROM sf_roc_curve('t', 'y', 's', max_points := 6)",
    "pr_curve": "FROM sf_pr_curve('t', 'z', 's', positive := 's', max_points := 6)",
    "calibration_curve": "FROM sf_calibration_curve('t', 'y', 's', bins := 4)",
    "best_threshold": "FROM sf_best_threshold('t', 'y', 's', at_least := {npv: 0.8})",
    "confusion_matrix": "FROM sf_confusion_matrix('t', 'a', 'b')",
    "classification_report": "FROM sf_classification_report('t', 'a', 'b')",
    "multiclass": "FROM sf_multiclass_evaluate('t', 'z', probabilities := ['s', 'u'])",
}


def described(result):
    return {column.name: [str(column.dtype), *column.to_list()] for column in result}


def functions():
    """Each one's parameters, as it prints them without their types."""
    found = {}
    for module in (sf, sf.multiclass, sf.plot):
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)):
                found[f"{module.__name__}.{name}"] = [
                    [
                        one.name,
                        one.kind.name,
                        None if one.default is one.empty else repr(one.default),
                    ]
                    for one in inspect.signature(function).parameters.values()
                ]
    return found


def macros(connection):
    """The parameters of each one's overloads."""
    listing = """SELECT function_name, list(parameters ORDER BY len(parameters))
        FROM duckdb_functions() WHERE starts_with(function_name, 'sf_') GROUP BY ALL ORDER BY ALL"""
    return dict(connection.sql(listing).fetchall())


def flags():
    commands = typer.main.get_command(scoreframe.cli.app).commands
    return {
        name: sorted(flag for one in command.params for flag in one.opts if flag.startswith("-"))
        for name, command in commands.items()
    }


def _save(database):
    with sf.register(duckdb.connect(database), persistent=True) as connection:
        connection.from_arrow(DATA.to_arrow()).create("t")
        for name, query in QUERIES.items():
            connection.execute(f"CREATE VIEW {name} AS {query}")
        interface = {
            "functions": functions(),
            "macros": macros(connection),
            "flags": flags(),
            "calls": {name: described(call()) for name, call in CALLS.items()},
            "views": {name: described(connection.table(name).pl()) for name in QUERIES},
        }
    parts = (
        f'"{title}": {{\n' + ",\n".join(json.dumps({k: v})[1:-1] for k, v in part.items()) + "\n}"
        for title, part in interface.items()
    )
    (FOLDER / "interface.json").write_text("{" + ",\n".join(parts) + "}\n")
    (FOLDER / "saved.duckdb.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _save(Path(folder, "saved.duckdb"))
