"""What every metric expression shares: learn the inputs' types, skip rows, and raise errors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import polars as pl

from scoreframe import errors, messages, rules
from scoreframe.metrics.formula import Formula
from scoreframe.rules import Check, Column, columns
from scoreframe.rules.columns import IntoColumn


class Group(NamedTuple):
    used: pl.Expr
    weight: pl.Expr | None

    def total(self, where: pl.Expr | bool = True) -> pl.Expr:
        """The number of used rows that meet the condition, or their weight."""
        if self.weight is None:
            # Off the streaming engine, a `group_by` counts three times as fast as it sums flags.
            return self.used.filter(self.used & where).len().cast(pl.Int64)
        return _sum_where(self.weight, self.used & where)

    def sum(self, term: pl.Expr, where: pl.Expr | bool = True) -> pl.Expr:
        weighted = term if self.weight is None else term * self.weight
        return _sum_where(weighted, self.used & where)

    def complaints(self, checks: Iterable[Check]) -> list[pl.Expr]:
        return [
            complaint(check.template, check.column.title, self._offenders(*check))
            for check in checks
        ]

    def _offenders(self, template: str, column: Column, broken: pl.Expr) -> pl.Expr:
        if template == messages.NAN:  # a group's bits are cheaper to gather than its floats
            return pl.when((self.used & broken).any()).then(pl.lit("NaN"))
        offenders = column.values.filter(self.used & broken)
        if column.is_number:
            return shown(offenders.max(), column)
        both = (shown(offenders.min(), column), pl.lit(" and "), shown(offenders.max(), column))
        several = pl.concat_str(pl.lit(errors.SEVERAL), *both)
        return pl.when(both[0] == both[2]).then(both[0]).otherwise(several)


def ratio(numerator: pl.Expr, denominator: pl.Expr) -> pl.Expr:
    """Null, never NaN, where the metric is undefined."""
    return numerator / pl.when(denominator != 0).then(denominator)


def value_of(formula: Formula, sums: Mapping[str, pl.Expr]) -> pl.Expr:
    """A metric, from the aggregates that its formula reads."""
    # As fields, since Polars would compute an aggregate anew wherever the formula names it.
    fields = pl.struct(sums[name].cast(pl.Float64).alias(name) for name in formula.names)
    # In a list, since `struct.with_fields` would keep a `group_by` off the streaming engine.
    value = formula.expression(pl.element().struct.field)
    return pl.concat_list(fields).list.eval(value).list.first()


def _sum_where(values: pl.Expr, condition: pl.Expr) -> pl.Expr:
    # Without a filter, `rolling` slides one sum along, which keeps traces of rows that have left.
    return values.filter(condition).sum()


# Given the inputs and the rows, returns the metric and the complaints that guard it.
Body = Callable[[Sequence[Column], Group], tuple[pl.Expr, list[pl.Expr]]]


def complaint(template: str, title: str, found: pl.Expr) -> pl.Expr:
    """An error's text, which is null while `found` is."""
    before, names_value, after = template.partition("{value}")
    opening = "scoreframe: " + before.format(column=title)
    return pl.concat_str(
        pl.lit(opening), found if names_value else found.str.head(0), pl.lit(after)
    )


def _raised(complaints: Sequence[pl.Expr]) -> pl.Expr:
    """Null, unless there is a complaint: casting it to a number fails, with its text in the error.

    Blank lines set it apart from Polars' words. In a list, Polars prints the expression only once.
    """
    framed = pl.concat_list("\n\n" + pl.coalesce(complaints) + "\n\n")
    return framed.list.eval(pl.element().cast(pl.Int8)).list.first()


def shown(value: pl.Expr, column: Column) -> pl.Expr:
    text = value.cast(pl.String)
    return text if column.is_number else pl.format("'{}'", text)


def reduce(
    name: str, inputs: Sequence[tuple[str, IntoColumn]], weight: IntoColumn | None, body: Body
) -> pl.Expr:
    """One value named `name`. `body` runs while Polars plans the query, never on data.

    A null in an input skips the row, unless its role is "threshold".
    """
    roles = [*inputs] if weight is None else [*inputs, ("weight", weight)]
    titles = [_title(role, column, name) for role, column in roles]

    def guarded(typed: Sequence[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        found = [columns.read(title, *pair) for title, pair in zip(titles, typed, strict=True)]
        needed = (one for one, (role, _) in zip(found, roles, strict=True) if role != "threshold")
        rows = Group(pl.all_horizontal(column.values.is_not_null() for column in needed), None)
        checks = []
        if weight is not None:
            checks = rules.for_weight(weights := found.pop())
            as_float = weights.values.cast(pl.Float64)
            rows = Group(rows.used & (as_float != 0), as_float)
        result, complaints = body(found, rows)
        if not (complaints := [*complaints, *rows.complaints(checks)]):
            return result
        return pl.when(_raised(complaints).is_null()).then(result)

    def plan(typed: Sequence[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        try:
            return guarded(typed)
        except errors.InputError as error:
            raise pl.exceptions.InvalidOperationError(f"scoreframe: {error}") from None

    return pl.pipe_with_dtype([columns.named(column) for _, column in roles], plan).alias(name)


def _title(role: str, column: IntoColumn, metric: str) -> str:
    if isinstance(column, str):
        return f"{role} {column!r}"
    if not isinstance(column, pl.Expr):
        raise TypeError(
            f"the {role} must be a column name or a Polars expression, not "
            f"{type(column).__name__}; to score arrays, put them in a table, as in "
            f"pl.DataFrame({{'y': y, 'p': p}}).select(sf.{metric}('y', 'p')).item(), with any "
            "further arguments as they were, or sf.evaluate({'y': y, 'p': p}, 'y', 'p')"
        )
    names = column.meta.root_names()
    return f"{role} {names[0]!r}" if len(names) == 1 else f"the {role}"


def binary(
    name: str,
    formula: Callable[[pl.Expr, Column, Group], pl.Expr],
    reads: Literal["call", "score", "probability"],
    label: IntoColumn,
    model: IntoColumn,
    weight: IntoColumn | None,
    positive: Any,
    *,
    threshold: float | IntoColumn | None = None,
) -> pl.Expr:
    """`formula` gets whether each label is positive, the model's column, and the rows.

    For a "call", that column is whether the model calls the row positive.
    """
    is_hard = reads == "call" and threshold is None
    inputs = [("label", label), ("prediction" if is_hard else "score", model)]
    if isinstance(threshold, str | pl.Expr):
        inputs.append(("threshold", threshold))
    else:
        rules.require_threshold(threshold)

    def body(inputs: Sequence[Column], rows: Group) -> tuple[pl.Expr, list[pl.Expr]]:
        labels, outputs, *cuts = inputs
        code = rules.coded_like(labels, positive)
        checks = rules.for_label(labels, code)
        if is_hard:
            rules.require_same_coding(labels, outputs)
            checks += rules.for_hard_prediction(outputs, code)
        else:
            checks += rules.for_score(outputs, is_probability=reads == "probability")
            checks += [check for cut in cuts for check in rules.for_threshold(cut)]
        complaints = rows.complaints(checks)
        if code is not None:
            complaints.append(_third_class(inputs if is_hard else [labels], rows, code))
        if is_hard:
            outputs = outputs._replace(values=columns.is_positive(outputs, code))
        elif cuts:
            outputs = outputs._replace(values=columns.passes_column(outputs, cuts[0], pl))
        elif not isinstance(threshold, str | pl.Expr | None):
            outputs = outputs._replace(values=columns.passes(outputs, threshold))
        return formula(columns.is_positive(labels, code), outputs, rows), complaints

    return reduce(name, inputs, weight, body)


def _third_class(coded: Sequence[Column], rows: Group, positive: Any) -> pl.Expr:
    others = [
        pl.when(rows.used & ~columns.is_positive(column, positive)).then(column.values)
        for column in coded
    ]
    lowest = pl.min_horizontal(other.min() for other in others)
    highest = pl.max_horizontal(other.max() for other in others)
    found = pl.concat_str(
        shown(lowest, coded[0]),
        pl.lit(" and "),
        shown(highest, coded[0]),
        pl.lit(f" besides {errors.shown(positive)}"),
    )
    title = " with ".join(column.title for column in coded)
    return complaint(messages.THIRD_CLASS, title, pl.when(lowest != highest).then(found))
