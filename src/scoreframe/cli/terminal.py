"""Tables that fit the terminal. Long text folds and further columns move down: no digit is cut."""

import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import polars as pl
from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from scoreframe.display import text

MOST_ROWS = 10_000
_GAP = "  "
_NARROWEST_TEXT = 6


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_text: bool = False

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.heading, *self.cells]))


def print_result(result: pl.DataFrame, first_output: str) -> None:
    shown, keys = result.head(MOST_ROWS), text.keys_before(result, first_output)
    cells = text.key_cells(shown, keys)
    leading = [
        Column(text.key(name), [row[n] for row in cells], True) for n, name in enumerate(keys)
    ]
    leading.append(column_of(shown["model"]))
    outputs = result.columns[result.columns.index(first_output) :]
    if first_output in ("metric", "threshold"):  # it tells a model's rows apart
        leading.append(column_of(shown[outputs.pop(0)]))
    if "verdict" in outputs:  # what a reader looks for goes in the first block
        first = ["verdict", "difference", "low", "high", "q_value"]
        outputs = [*first, *(name for name in outputs if name not in first)]
        if keys and all(len(set(column.cells)) == 1 for column in leading[-2:]):
            print_heading(", ".join(f"{name} = {cells[0]}" for name, cells, _ in leading[-2:]))
            del leading[-2:]
    print_table(leading, list(_outputs(shown, outputs)))
    if result.height > MOST_ROWS:
        note_omission(f"{MOST_ROWS:,} of {result.height:,} rows")


def note_omission(shown: str) -> None:
    print(f"showing {shown}; --format or --output gives them all", file=sys.stderr)


def column_of(values: pl.Series) -> Column:
    if not values.dtype.is_numeric():
        return Column(values.name, [text.key(value) for value in values], is_text=True)
    return Column(
        values.name, [_exact(v) if values.name == "threshold" else text.number(v) for v in values]
    )


def _exact(threshold: Any) -> str:
    """Rounding one would change the counts that it gives."""
    return text.UNDEFINED if threshold is None else repr(threshold)


def _outputs(result: pl.DataFrame, names: Sequence[str]) -> Iterator[Column]:
    """An interval stays beside its value."""
    ends = {name: (f"{name}_low", f"{name}_high") for name in names if f"{name}_low" in names}
    ends |= {"difference": ("low", "high")} if "difference" in names else {}
    for name in names:
        if name in ends:
            values, lows, highs = (column_of(result[one]).cells for one in (name, *ends[name]))
            spans = [
                "" if low == text.UNDEFINED else f" [{low}, {high}]"
                for low, high in zip(lows, highs, strict=True)
            ]
            room = max(map(len, spans), default=0)
            yield Column(
                name, [v + span.ljust(room) for v, span in zip(values, spans, strict=True)]
            )
        elif not any(name in pair for pair in ends.values()):
            yield column_of(result[name])


def print_heading(heading: str) -> None:
    Console().print(Text(heading, style="bold"))


def print_table(leading: Sequence[Column], outputs: Sequence[Column]) -> None:
    """As many blocks of outputs as it takes, each after the leading columns."""
    room = Console().width + len(_GAP)
    sizes = [column.width for column in outputs]
    widths = _fitted(leading, room - len(_GAP) - max(sizes, default=0))
    blocks: list[list[tuple[Column, int]]] = []
    for column, size in zip(outputs, sizes, strict=True):
        if not blocks or _span([width for _, width in blocks[-1]] + [size]) > room:
            blocks.append(list(zip(leading, widths, strict=True)))
        blocks[-1].append((column, size))
    for position, block in enumerate(blocks):
        if position:
            print()
        _print_block(*zip(*block, strict=True))


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * len(widths)


def _fitted(columns: Sequence[Column], room: int) -> list[int]:
    """Their widths, after narrowing the widest text until they fit or it would be unreadable."""
    widths = [column.width for column in columns]
    texts = [n for n, column in enumerate(columns) if column.is_text]
    while texts and _span(widths) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1
    return widths


def _print_block(columns: Sequence[Column], widths: Sequence[int]) -> None:
    def lines(cells: Sequence[str]) -> Iterator[str]:
        folded = [chop_cells(cell, width) for cell, width in zip(cells, widths, strict=True)]
        for parts in zip_longest(*folded, fillvalue=""):
            padded = (
                part + padding if column.is_text else padding + part
                for part, column, width in zip(parts, columns, widths, strict=True)
                for padding in [" " * (width - cell_len(part))]
            )
            yield _GAP.join(padded).rstrip()

    heading = "\n".join(lines([column.heading for column in columns]))
    Console().print(Text(heading, style="bold"), soft_wrap=True)
    print(_GAP.join("-" * width for width in widths))
    for row in zip(*(column.cells for column in columns), strict=True):
        print(*lines(row), sep="\n")
