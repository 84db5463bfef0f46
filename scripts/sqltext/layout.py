"""SQL expressions, broken into lines as a person would break them."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scoreframe.metrics.formula import NULL, Formula

WIDTH, INDENT = 100, "    "


class Group(NamedTuple):
    """Items between an opening and a closing: on one line if they fit, or else one to a line."""

    opening: str
    items: Sequence["Text"]
    closing: str = ""
    separator: str = ","
    padding: str = ""  # inside the opening and closing, on one line


class Joined(NamedTuple):
    """Pieces that follow one another. Those after a break start a line where one does not do."""

    pieces: Sequence["Text"]
    breaks: Sequence[int] = ()


Text = str | Group | Joined


def flat(text: Text) -> str:
    if isinstance(text, Group):
        inside = f"{text.separator} ".join(map(flat, text.items))
        return text.opening + text.padding + inside + text.padding + text.closing
    return text if isinstance(text, str) else "".join(map(flat, text.pieces))


def laid_out(text: Text, depth: int = 0, column: int = 0, trailing: int = 1) -> str:
    """`column` is where it starts, and `trailing` how much must follow on its last line."""
    if isinstance(text, str) or column + len(flat(text)) + trailing <= WIDTH:
        return flat(text)
    margin = INDENT * depth
    if isinstance(text, Group) and len(text.items) == 1 and isinstance(text.items[0], Group):
        hugged = Joined([text.opening, text.items[0], text.closing])
        if text.items[0].opening in "[{":
            return laid_out(hugged, depth, column, trailing)
    if isinstance(text, Group):
        inner = margin + INDENT
        together = f"{text.separator} ".join(map(flat, text.items))
        lines = [laid_out(item, depth + 1, len(inner)) for item in text.items]
        if text.separator and len(inner + together) <= WIDTH:
            lines = [together]
        body = f"{text.separator}\n".join(inner + line for line in lines)
        return f"{text.opening}\n{body}\n{margin}{text.closing}"
    result = ""
    for position, piece in enumerate(text.pieces):
        if position in text.breaks:
            continued = INDENT if piece == " THEN " else ""
            result, piece = f"{result}\n{margin}{continued}", flat(piece).lstrip()
            depth += bool(continued)
        at = len(result.rpartition("\n")[2]) + (0 if "\n" in result else column)
        following = text.pieces[position + 1 :]
        is_last = not following or position + 1 in text.breaks
        result += laid_out(
            piece, depth, at, trailing if is_last else len(flat(following[0])[:20]) + 1
        )
    return result


def call(name: str, arguments: Iterable[Text]) -> Group:
    return Group(f"{name}(", list(arguments), ")")


def struct(fields: Mapping[str, Text]) -> Group:
    return Group("{", [Joined([f"{name}: ", value]) for name, value in fields.items()], "}")


def case(branches: Iterable[tuple[Text, Text]], otherwise: Text | None = None) -> Group:
    items = [Joined(["WHEN ", when, " THEN ", then], [2]) for when, then in branches]
    ending = [] if otherwise is None else [Joined(["ELSE ", otherwise])]
    return Group("CASE", [*items, *ending], "END", separator="", padding=" ")


def each(value: Text, name: str, values: Text) -> Group:
    """A list comprehension."""
    return Group("[", [value, Joined([f"FOR {name} IN ", values])], "]", separator="")


def let(value: Text, name: str, named: Text) -> Group:
    return each(value, name, Group("[", [named], "]"))._replace(closing="][1]")


def comment(words: str) -> str:
    return textwrap.fill(words, WIDTH, initial_indent="-- ", subsequent_indent="-- ")


def macro(name: str, parameters: Iterable[str], body: Text, remark: str = "") -> str:
    head = laid_out(call(f"CREATE OR REPLACE MACRO {name}", parameters), trailing=20)
    whole = laid_out(Joined([f"{head} AS ", body])) if "\n" not in head else None
    if whole is None or "\n" in whole:
        start = len(head.rpartition("\n")[2]) + len(" AS ")
        below = laid_out(body, 1, len(INDENT))
        opening = body.pieces[0] if isinstance(body, Joined) and not body.breaks else body
        is_block = isinstance(opening, Group) and "\n" in below
        whole = (
            f"{head} AS {laid_out(body, 0, start)}" if is_block else f"{head} AS\n{INDENT}{below}"
        )
    return (f"{comment(remark)}\n" if remark else "") + f"{whole};"


def literal(value: object) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bool):
        return str(value).lower()
    if value is None:
        return "NULL"
    assert isinstance(value, int | float)
    return f"{value:g}" if float(f"{value:g}") == value else repr(float(value))


_LEVELS = [("OR",), ("AND",), ("<", "<=", ">", ">=", "=", "is_null"), ("+", "-"), ("*", "/")]
_BINDING = {operation: level for level, some in enumerate(_LEVELS) for operation in some}
_NULL_IF_UNDEFINED = {name: f"_sf_{name}" for name in ("sqrt", "ln", "clip", "normal_tail")}


def sql(formula: Formula, beside: int = -1) -> Text:
    """`beside` is how tightly the operator next to it binds."""
    operation, parts = formula.operation, formula.parts
    if operation == "name":
        return str(parts[0])
    if operation == "constant":
        return literal(parts[0])
    if operation == "negate":
        return Joined(["-", sql(parts[0], len(_LEVELS))])
    if operation == "where":
        return _branches(formula)
    if operation == "/" and parts[1].operation != "constant":
        return call("_sf_ratio", map(sql, parts))
    if operation not in _BINDING:
        return call(_NULL_IF_UNDEFINED.get(operation, operation), map(sql, parts))
    level = _BINDING[operation]
    pieces = [sql(parts[0], level), " IS NULL"] if operation == "is_null" else _chain(formula)
    whole = Joined(pieces, range(1, len(pieces) - 1, 2))
    return Group("(", [whole], ")") if level < beside else whole


def _chain(formula: Formula) -> list[Text]:
    """Operands and the operators between them, as far as those bind alike."""
    (left, right), level = formula.parts, _BINDING[formula.operation]
    is_ratio = left.operation == "/" and left.parts[1].operation != "constant"
    continues = _BINDING.get(left.operation) == level and len(left.parts) == 2 and not is_ratio
    start = _chain(left) if continues else [sql(left, level)]
    return [*start, f" {formula.operation} ", sql(right, level + 1)]


def _branches(formula: Formula) -> Group:
    branches = []
    while formula.operation == "where":
        condition, then, formula = formula.parts
        branches.append((sql(condition), sql(then)))
    return case(branches, None if formula == NULL else sql(formula))
