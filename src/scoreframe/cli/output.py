"""Results as Parquet, CSV or JSON, in a file or on standard output."""

import io
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import polars as pl

from scoreframe.cli import options, terminal
from scoreframe.display import saving, text
from scoreframe.errors import InputError
from scoreframe.tables import pandas_keys

# What a spreadsheet would run. It reads a plain signed number as that number.
_FORMULA, _NUMBER = r"^\s*[=+\-@]|^[\t\r]", r"^[+-]\d+(\.\d+)?$"


@dataclass(frozen=True)
class Destination:
    format: options.Format = None
    output: options.Output = None

    def __post_init__(self) -> None:
        if self.output is None:
            return
        if self._suffix not in _WRITERS:
            raise InputError(f"--output {self.output.name!r} must end in .parquet, .csv or .json")
        if self.format not in (None, self._suffix):
            raise InputError(f"--format {self.format} contradicts --output {self.output.name!r}")

    @property
    def is_table(self) -> bool:
        return self.output is None and self.format in (None, "table")

    def write(self, result: pl.DataFrame, first_output: str, *, is_curve: bool = False) -> None:
        """`first_output` is the column that follows the keys and `model`."""
        if self.output is not None:
            with saving.atomically(self.output) as draft, draft.open("wb") as file:
                _WRITERS[self._suffix](result, file)
        elif self.is_table:
            terminal.print_result(result, first_output, is_curve)
        else:
            _WRITERS[str(self.format)](result, written := io.BytesIO())
            shown = written.getvalue()
            sys.stdout.buffer.write(_without_control_codes(shown) if sys.stdout.isatty() else shown)

    @property
    def _suffix(self) -> str:
        return self.output.suffix.lower()[1:] if self.output else ""


def _without_control_codes(written: bytes) -> bytes:
    lines = written.decode().split("\n")
    escaped = (text.UNPRINTABLE.sub(lambda code: f"\\u{ord(code[0]):04x}", line) for line in lines)
    return "\n".join(escaped).encode()


def _as_plain_text(cells: pl.Expr) -> pl.Expr:
    cells = cells.cast(pl.String)
    is_formula = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + cells).otherwise(cells)


def _write_csv(result: pl.DataFrame, file: IO[bytes]) -> None:
    result = pandas_keys.spelt_out(result)
    header = pl.select(_as_plain_text(pl.lit(pl.Series(result.columns)))).to_series()
    texts = pl.selectors.string(include_categorical=True) | pl.selectors.by_dtype(pl.Enum)
    safe = result.with_columns(_as_plain_text(texts.as_expr()).name.keep())
    safe.columns = header.to_list()
    safe.write_csv(file)


def _write_json(result: pl.DataFrame, file: IO[bytes]) -> None:
    """Polars writes infinity as null. JSON has no word for it, but parsers read 1e999 as it."""

    def member(position: int, name: str, dtype: pl.DataType) -> pl.Expr:
        values = pl.nth(position)
        encoded = pl.struct(v=values).struct.json_encode().str.slice(len('{"v":')).str.head(-1)
        if dtype.is_float():
            spelt = values.cast(pl.String).replace(
                {"inf": "1e999", "-inf": "-1e999", "NaN": '"NaN"'}
            )
            encoded = pl.when(~values.is_finite()).then(spelt).otherwise(encoded)
        return f"{json.dumps(name, ensure_ascii=False)}:" + encoded

    result = pandas_keys.spelt_out(result)
    members = [member(n, *column) for n, column in enumerate(result.schema.items())]
    objects = result.select(("{" + pl.concat_str(members, separator=",") + "}").str.join(",\n"))
    file.write(f"[{objects.item()}]\n".encode())


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": _write_csv,
    "json": _write_json,
}
