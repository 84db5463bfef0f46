"""From the arguments that `evaluate` and the tests share to a table of sums."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe.compute.measure import measure
from scoreframe.compute.query import Cut, Evaluation, Grouping, Query, Subject
from scoreframe.engines.duckdb import sums as in_sql
from scoreframe.errors import InputError
from scoreframe.sources.source import Wanted
from scoreframe.tables import arguments, naming
from scoreframe.tables.arguments import Engine, Models, Names
from scoreframe.tables.inputs import prepare
from scoreframe.tables.job import Job, Step


def prepared(
    evaluation: Evaluation,
    data: Any,
    label: str,
    models: Models,
    by: Names,
    weight: str | None,
    engine: Engine,
    memory_limit: str | None,
    positive: Any,
    cluster: str | None,
    baseline: str | None = None,
) -> tuple[Job, Evaluation]:
    """The job, and the evaluation with the engines' names for its thresholds' columns."""
    given = evaluation.threshold
    if cluster is not None and naming.is_own_name(data, cluster):
        cluster = str(cluster)
    cuts = given.values() if isinstance(given, Mapping) else [given]
    named = dict.fromkeys(cut for cut in cuts if isinstance(cut, str))
    aliases = {name: f"threshold_{position}" for position, name in enumerate(named)}
    extra = {alias: Wanted(name, "number") for name, alias in aliases.items()}
    job = prepare(
        data,
        label,
        models,
        by,
        weight,
        engine,
        memory_limit,
        positive=positive,
        is_hard=evaluation.reads_hard_labels,
        baseline=baseline,
        extra=extra | cluster_column(cluster),
    )
    if isinstance(given, Mapping):
        return job, replace(evaluation, threshold=_by_model(given, job.query, aliases))
    return job, replace(evaluation, threshold=aliases[given] if isinstance(given, str) else given)


def cluster_column(cluster: str | None) -> dict[str, Wanted]:
    if cluster is None:
        return {}
    return {"cluster": Wanted(arguments.one_name("cluster", cluster), "key")}


def _by_model(given: Mapping[str, Cut], query: Query, aliases: Mapping[str, str]) -> dict[str, Cut]:
    cuts = {str(name): aliases[cut] if isinstance(cut, str) else cut for name, cut in given.items()}
    names = [query.names[model] for model in query.models]
    if lacking := [name for name in names if name not in cuts]:
        raise InputError(f"threshold must name every model, but lacks {lacking[0]!r}")
    if stray := [name for name in cuts if name not in names]:
        raise InputError(f"threshold names {stray[0]!r}, which is not among the models")
    return {model: cuts[query.names[model]] for model in query.models}


def sums(
    job: Job, evaluation: Evaluation, groupings: Sequence[Grouping], baseline: str | None = None
) -> pl.DataFrame:
    subjects = [Subject(model, baseline) for model in job.models]
    holds_rows = evaluation.needs("ranking") or evaluation.is_clustered
    return job.run(Step(measure, in_sql.measure), holds_rows, evaluation, groupings, subjects)


def places(job: Job, evaluation: Evaluation) -> list[str]:
    """The columns of a table of sums that say what a row is of."""
    return [*job.query.keys, "grouping", "model", *evaluation.row_counts]
