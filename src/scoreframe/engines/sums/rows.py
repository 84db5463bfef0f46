"""Apply the input rules to a table's rows, in the same pass that sums them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_, or_
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.engines import audit
from scoreframe.engines.query import Evaluation, Query
from scoreframe.engines.sums.table import Table, Terms, aggregate, summed
from scoreframe.expr import columns, rules
from scoreframe.expr.rules import Check, Column

Guard = tuple[Check, pl.Expr]  # and the rows that it applies to


@dataclass(frozen=True)
class Rows:
    table: Table
    query: Query
    is_read_again: bool = False

    @cached_property
    def frame(self) -> pl.LazyFrame:
        """Without the rows of weight 0."""
        frame = self.table.frame
        if self.query.is_weighted:
            rules.require_number(weight := self.column("weight"))
            frame = frame.filter(weight.values.is_null() | (weight.values != 0))
        return self.table.hold(frame) if self.is_read_again else frame

    def column(self, name: str) -> Column:
        return self.table.read(name, self.query.title(name), self.query.dtypes[name])

    @cached_property
    def weight(self) -> pl.Expr | None:
        if not self.query.is_weighted:
            return None
        return self.column("weight").values.cast(self.table.lib.Float64)

    def used(self, *models: str) -> pl.Expr:
        """Whether a row has a label, a weight and all these models' predictions."""
        needed = ["label", *models, *(["weight"] if self.query.is_weighted else [])]
        present: pl.Expr = reduce(and_, (~self.table.lib.col(name).is_null() for name in needed))
        return present

    def is_positive(self, name: str = "label") -> pl.Expr:
        return columns.is_positive(self.column(name), self.query.positive)

    def scored(self, *models: str) -> pl.LazyFrame:
        """The rows that these models all use, as `Table.sweep` takes them."""
        weight = {} if self.weight is None else {"weight": self.weight}
        flag = self.table.flag(self.is_positive())
        return self.frame.filter(self.used(*models)).with_columns(is_positive=flag, **weight)

    def checks(self, evaluation: Evaluation, model: str) -> list[Check]:
        """The rules for one model's column, given what is computed from it."""
        column, checks = self.column(model), []
        if evaluation.reads_hard_labels:
            rules.require_same_coding(self.column("label"), column)
            checks += rules.for_hard_prediction(column, self.query.positive)
        if not evaluation.reads_hard_labels or evaluation.needs("ranking", "probability"):
            checks += rules.for_score(column, is_probability=evaluation.needs("probability"))
        return checks

    def weight_checks(self, *, is_frequency: bool = False) -> list[Check]:
        if not self.query.is_weighted:
            return []
        return rules.for_weight(self.column("weight"), is_frequency=is_frequency)

    def checked_sums(
        self,
        staged: pl.LazyFrame,
        terms: Terms,
        evaluation: Evaluation,
        together: Sequence[Sequence[str]],
    ) -> pl.DataFrame:
        """Each segment's sums, if no used row breaks a rule.

        `together` lists the sets of models that are measured on the same rows.
        """
        lib, query = self.table.lib, self.query
        any_used = reduce(or_, (self.used(*models) for models in together))
        used_by = {
            model: reduce(or_, (self.used(*models) for models in together if model in models))
            for model in query.models
        }
        label_checks = rules.for_label(self.column("label"), query.positive)
        guards = [(check, any_used) for check in label_checks]
        for model, used in used_by.items():
            guards += [(check, used) for check in self.checks(evaluation, model)]
        is_frequency = evaluation.weight_kind == "frequency"
        guards += [(check, any_used) for check in self.weight_checks(is_frequency=is_frequency)]

        coded = {}
        if query.positive is not None:
            coded = {"label": any_used, **(used_by if evaluation.reads_hard_labels else {})}
        others = {
            name: lib.when(used & ~self.is_positive(name)).then(self.column(name).values)
            for name, used in coded.items()
        }
        tallies = {}
        if query.positive is not None:
            tallies["positive_rows"] = self.table.flag(any_used & self.is_positive())
        if audit.may_be_uneven(together):
            tallies["uneven_rows"] = self.table.flag(any_used & ~self.used(*query.models))

        ranges = _ranges(others)
        aggregates = {**summed({**terms, **tallies}), **ranges}
        sums = self.fetch_checked(staged, aggregates, guards)
        extremes = [end for name in ranges for end in (sums[name].min(), sums[name].max())]
        audit.require_one_other_class(query, coded, extremes)
        if "positive_rows" in tallies and not sums["positive_rows"].sum():
            audit.warn_absent_positive(query)
        if "uneven_rows" in tallies and (uneven := sums["uneven_rows"].sum()):
            audit.warn_uneven_models(int(uneven))
        return sums.select(*query.keys, *(pl.col(name).fill_null(0) for name in terms))

    def warn_if_uneven(self, together: Sequence[Sequence[str]]) -> None:
        """For the functions that do not go through `checked_sums`."""
        if audit.may_be_uneven(together):
            each = [self.used(*columns) for columns in together]
            is_uneven = self.table.flag(reduce(or_, each) & ~reduce(and_, each))
            if rows := self.table.fetch(self.frame.select(rows=is_uneven.sum())).item():
                audit.warn_uneven_models(int(rows))

    def fetch_checked(
        self, staged: pl.LazyFrame, aggregates: Terms, guards: Sequence[Guard]
    ) -> pl.DataFrame:
        """Aggregate each segment, and raise if a guarded row breaks its check."""
        everything = reduce(or_, witnesses(self.table.lib, guards), dict(aggregates))
        result = self.table.fetch(aggregate(staged, self.query.keys, everything))
        raise_for_offenders([check for check, _ in guards], result)
        return result.select(*self.query.keys, *aggregates)


def witnesses(lib: Any, guards: Sequence[Guard]) -> list[dict[str, pl.Expr]]:
    """For each check, aggregates that are null unless some value breaks it."""
    found = []
    for position, (check, used) in enumerate(guards):
        offenders = {f"offender_{position}": lib.when(used & check.broken).then(check.column.values)}
        ends = _ranges(offenders)
        if check.column.is_number:  # one number says enough, and each aggregate costs time
            del ends[f"offender_{position}_lowest"]
        found.append(ends)
    return found


def raise_for_offenders(checks: Sequence[Check], result: pl.DataFrame) -> None:
    for position, check in enumerate(checks):
        names = (f"offender_{position}_{end}" for end in ("lowest", "highest"))
        ends = [result[name] for name in names if name in result]
        if ends[0].count():
            shown = " and ".join(dict.fromkeys(errors.shown(end.drop_nulls()[0]) for end in ends))
            raise errors.InputError(check.template.format(column=check.column.title, value=shown))


def _ranges(values: Terms) -> dict[str, pl.Expr]:
    lowest = {f"{name}_lowest": column.min() for name, column in values.items()}
    return lowest | {f"{name}_highest": column.max() for name, column in values.items()}
