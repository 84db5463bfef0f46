"""Read the rows to be searched, under the same input rules as `evaluate`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.expr import columns
from scoreframe.expr.ranking import roc_auc
from scoreframe.slices.request import MAX_FEATURES, RATES, Request
from scoreframe.sources import open_source
from scoreframe.sources.source import Source, Wanted
from scoreframe.tables import naming
from scoreframe.tables.inputs import prepare
from scoreframe.tables.job import Job
from scoreframe.tables.metrics import evaluate
from scoreframe.tables.naming import Column, Columns


class Rows(NamedTuple):
    """Those that have a label and every model's score."""

    # `y`, `score` and any `baseline`. For the rates, `score_call` and `baseline_call` too.
    scored: pl.DataFrame
    # In the order of their names, which then settles every tie. The series do not bear them,
    # since Polars would read a name such as `^x$` as a pattern.
    features: dict[str, pl.Series]
    baseline: str | None  # its name, however it was given


def read(data: Any, label: Column, score: Column, features: Columns, request: Request) -> Rows:
    job, features_read = _prepared(data, label, score, features, request)
    query = job.query
    frame = _collected(job).drop_nulls(["label", *query.models])
    given = pl.DataFrame({query.names[alias]: frame[alias] for alias in ("label", *query.models)})
    models = [query.names[alias] for alias in query.models]
    _apply_input_rules(given, query.names["label"], models, request)

    def values(alias: str) -> Any:
        return columns.read(query.title(alias), pl.col(alias), query.dtypes[alias])

    scored = {"y": columns.is_positive(values("label"), query.positive)}
    for role, alias in zip(("score", "baseline"), reversed(query.models), strict=False):
        if request.threshold is None:
            scored[role] = scored[f"{role}_call"] = columns.is_positive(
                values(alias), query.positive
            )
        else:
            scored[role] = values(alias).values
            if request.question in RATES:
                scored[f"{role}_call"] = columns.passes(values(alias), request.threshold)
    found = {query.names[alias]: frame[alias] for alias in features_read}
    rows = Rows(frame.select(**scored).rechunk(), found, models[0] if len(models) > 1 else None)
    _warn_of_copies(rows)
    return rows


def is_like_the_score(values: pl.Series, scored: pl.DataFrame) -> bool:
    """Probabilities that follow the model's, as another model's would."""
    if not (values.dtype.is_float() and values.is_between(0, 1).all()):
        return False
    both = scored.select(pl.col("score").cast(pl.Float64), other=values)
    return bool(both.select(pl.corr("score", "other").fill_nan(0) > 0.5).item())


def _prepared(
    data: Any, label: Column, score: Column, features: Columns, request: Request
) -> tuple[Job, list[str]]:
    """The job, and the engines' names for the features."""
    roles = {"label": label, "score": score}
    if request.baseline is not None:
        roles["baseline"] = request.baseline
    roles = {role: naming.single(data, role, column) for role, column in roles.items()}
    asked = naming.listed(data, "features", features)
    stored = naming.stored(roles.values())
    source = open_source(data, stored)
    taken = [name for role, one in roles.items() for name in naming.resolved(source, role, [one])]
    if len(taken) != len(roles):
        raise InputError(f"{' and '.join(roles)} must be one column each")
    if taken[1] in taken[2:]:
        raise InputError(f"baseline is {taken[1]!r}, as the score is; it must be another model")
    names = _feature_names(source, asked, [*taken, *stored])
    wanted = {f"feature_{n}": Wanted(name, "feature") for n, name in enumerate(names)}
    job = prepare(
        source,
        roles["label"],
        roles["score"],
        (),
        None,
        "auto",
        None,
        is_hard=request.threshold is None,
        positive=request.positive,
        baseline=roles.get("baseline"),
        extra=wanted,
    )
    return job, list(wanted)


def _feature_names(source: Source, features: Sequence[Column], taken: Sequence[str]) -> list[str]:
    """Never an expression, since a predicate must run on the data as it is."""
    names = {one for one in features if isinstance(one, str) and one not in taken}
    for selector in (one for one in features if isinstance(one, pl.Expr)):
        schema = source.schema()
        names |= {
            one for one in naming.selected(source, selector, taken) if schema[one] != pl.Object
        }
    if not names:
        raise InputError("there is no feature to search; name a column besides label and scores")
    if len(names) > MAX_FEATURES:
        raise InputError(
            f"there are {len(names):,} features, but a search takes at most {MAX_FEATURES}, "
            "since it looks at every pair; name the likeliest ones"
        )
    return sorted(names)


def _collected(job: Job) -> pl.DataFrame:
    table, home, dtypes = job.selection[:3]
    if home == "warehouse":
        raise InputError(
            "slices are searched for in local data; download a sample of the warehouse's table, "
            "such as a million random rows, and search that"
        )
    with job.source.reading():
        frame: pl.DataFrame = table.collect() if home == "polars" else table.pl().cast(dtypes)
    return frame


def _apply_input_rules(
    given: pl.DataFrame, label: str, models: list[str], request: Request
) -> None:
    try:
        evaluate(
            given,
            label,
            models,
            metrics="accuracy" if request.question in RATES else "brier",
            threshold=request.threshold,
            positive=request.positive,
        )
    except InputError as error:  # its advice names an argument that a search does not have
        raise InputError(str(error).replace("choose metrics=", "choose target=")) from None


def _warn_of_copies(rows: Rows) -> None:
    """Rows that are alike by chance often differ in their labels. Copies never do."""
    y, score = rows.scored["y"], rows.scored["score"]
    if rows.scored.select(roc_auc("y", "score")).item() in (None, 1):
        return  # then the labels of alike rows could not differ anyway
    likeness = score.hash()
    for seed, feature in enumerate(rows.features.values(), start=1):
        likeness ^= feature.hash(seed)
    is_rarer = y if y.sum() * 2 <= y.len() else ~y
    alike = pl.DataFrame({"likeness": likeness, "is_rarer": is_rarer}).group_by("likeness")
    repeated = alike.agg(rarer=pl.col("is_rarer").sum(), n=pl.len()).filter(pl.col("n") > 1)
    copies, twins = repeated.filter(rarer=pl.col("n"))["rarer"].sum(), repeated["rarer"].sum()
    if copies >= max(int(is_rarer.sum()) / 5, int(twins) * 0.7, 20):
        errors.warn(
            "many rows are exact copies of others; the search needs independent rows, and finds "
            "false slices among repeated ones, so remove any that a join or resampling made"
        )
