"""A CSV file's header: the first line that holds all the named columns."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.sources import finding

Quoting = Literal["standard", "backslash", "none"]
NOT_UTF8 = "the text is not UTF-8; save the file with the UTF-8 encoding"

_MOST_LINES = 100
_SEPARATORS = ",;\t| "
_CODECS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}


class Dialect(NamedTuple):
    separator: str | None = None  # None: the first that yields a header
    quoting: Quoting = "standard"


class Header(NamedTuple):
    """All that it takes to read the rows. Files with equal headers are read together."""

    names: tuple[str, ...]
    separator: str
    rows_above: int
    may_have_quotes: bool  # without any, the checks of quotes are spared
    codec: str | None


def find_header(
    path: str, dialect: Dialect, expected: Collection[str], optional: Collection[str]
) -> Header | None:
    """None for an empty file. The file need not have the `optional` columns."""
    codec = _CODECS.get(Path(path).suffix.lower())
    if codec is None and Path(path).suffix.lower() != finding.suffix(path):
        raise InputError(f"{path!r} is compressed with neither gzip nor zstd; unpack it")
    lines = _first_lines(path, codec)
    if not "".join(lines).strip():
        return None
    needed = [name for name in expected if name not in optional]
    # Rows hold numbers too, so such names must head the table, not turn up further down it.
    are_numbers = all(name.isdigit() for name in needed)
    seen = []
    for separator in dialect.separator or "\t" * (finding.suffix(path) == ".tsv") + _SEPARATORS:
        widths = set()
        for above, cells in enumerate(_rows(lines, separator, dialect.quoting)):
            if are_numbers and len(cells) in widths:
                break
            names = numbered(cells)
            if any(cells) and all(name in cells or name in names for name in needed):
                _require_unambiguous(path, cells, expected)
                return Header(names, separator, above, bool(codec) or _has_quote(path), codec)
            if sum(map(bool, cells)) > 1:
                widths.add(len(cells))
            if separator != " ":
                seen.append(names)
    raise _no_header(path, seen or [()], needed)


def numbered(cells: Sequence[str]) -> tuple[str, ...]:
    """Columns that share a name are `name#1`, `name#2` and so on."""
    times, so_far, names = Counter(cells), Counter[str](), []
    for cell in cells:
        so_far[cell] += 1
        names.append(f"{cell}#{so_far[cell]}" if cell and times[cell] > 1 else cell)
    return tuple(names)


def _first_lines(path: str, codec: str | None) -> list[str]:
    import pyarrow as pa

    with pa.input_stream(Path(path).absolute(), compression=codec) as stream:
        try:
            lines = list(islice(io.TextIOWrapper(stream, "utf-8-sig", newline=""), _MOST_LINES))
        except UnicodeDecodeError:
            lines = ["\0"]
    if "\0" in "".join(lines[:1]):  # UTF-16 may pass for UTF-8
        raise InputError(f"cannot read {path!r} as CSV: {NOT_UTF8}")
    return lines


def _has_quote(path: str) -> bool:
    with Path(path).open("rb") as file:
        return any(b'"' in block for block in iter(lambda: file.read(2**18), b""))


def _rows(lines: Sequence[str], separator: str, quoting: Quoting) -> Iterator[list[str]]:
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=separator != " ",
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if quoting == "backslash" else None,
    )
    with suppress(csv.Error):  # a huge cell, which no header has
        for row in reader:
            yield [cell.strip() for cell in row]


def _require_unambiguous(path: str, cells: Sequence[str], expected: Collection[str]) -> None:
    for name in expected:
        if cells.count(name) > 1:
            raise InputError(
                f"{path!r} has two columns named {name!r}; name the first as "
                f"{name + '#1'!r}, or the second as {name + '#2'!r}"
            )


def _no_header(path: str, lines: Sequence[Sequence[str]], needed: Sequence[str]) -> InputError:
    """The line that comes nearest is good enough to suggest a name from."""
    folded = {name.casefold() for name in needed}
    nearest = max(
        lines,
        key=lambda line: (len(folded & {cell.casefold() for cell in line}), sum(map(bool, line))),
    )
    absent = next((name for name in needed if name not in nearest), "")
    error = errors.unknown_name("column", absent, filter(None, nearest))
    hint = "" if len(nearest) > 1 else "; if the cells were not split, give --separator"
    return InputError(f"{path!r} has {error}{hint}")
