"""CSV files, parsed once by DuckDB: unlike Polars, it refuses short rows and unclosed quotes."""

import glob
import re
from collections import defaultdict
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.sources import text
from scoreframe.sources.finding import File
from scoreframe.sources.header import NOT_UTF8, Dialect, Header, find_header, numbered
from scoreframe.sources.source import Selection, Source, Wanted, lacking, reading
from scoreframe.sources.spool import Spool

_BATCH_ROWS, _SAMPLE_ROWS = 2**18, 10_000
_MOST_CHUNKS, _MOST_REJECTS = 256, 100_000
_READ = """read_csv(
    $paths, auto_detect = false, columns = $columns, header = $header, skip = $skip, sep = $sep,
    quote = $quote, escape = $escape, compression = $codec, hive_partitioning = false,
    nullstr = $blanks, buffer_size = 8_000_000, max_line_size = 2_000_000 {more}
)"""
_UNEVEN = "a row has more or fewer cells than the header"
_CAUSES = {
    "MISSING COLUMNS": f"{_UNEVEN}; is the file cut short, or does it end with a note?",
    "TOO MANY COLUMNS": f"{_UNEVEN}; quote cells that hold the separator, such as decimal "
    "commas, and give R's write.table row.names=FALSE",
    "UNQUOTED VALUE": 'a quote is not closed. If the file writes \\" within quotes, as Spark does, '
    "give --quoting backslash, and if its quotes are plain text, --quoting none",
    "INVALID ENCODING": NOT_UTF8,
    "LINE SIZE OVER MAXIMUM": "a row is longer than 2 MB; is a quote not closed?",
}


class DelimitedSource(Source):
    def __init__(
        self,
        title: str,
        files: Sequence[File],
        dialect: Dialect,
        missing: Sequence[str],
        expected: Collection[str],
    ) -> None:
        self._title, self._quoting, self._missing = title, dialect.quoting, missing
        self._groups: dict[Header, list[File]] = defaultdict(list)
        self._spools: list[Spool] = []
        for file in files:
            with reading(f"{file.path!r} as CSV"):
                if header := find_header(file.path, dialect, expected, file.keys):
                    self._groups[header].append(file)
                    _require_whole(file.path, header.codec)
        if not self._groups:
            raise InputError(f"{files[0].path!r} is empty")

    def columns(self) -> Sequence[str]:
        """A column that only some files have is left out: it must not pass for missing values."""
        first, *others = (
            dict.fromkeys([*header.names, *file.keys])
            for header, files in self._groups.items()
            for file in files
        )
        return [name for name in first if name and all(name in names for names in others)]

    def schema(self) -> pl.Schema:
        names = {name: name for name in self.columns()}
        with closing(self._batches(names, _SAMPLE_ROWS)) as batches:
            sample = next(batches)
        return pl.Schema({cells.name: text.guessed(cells, self._missing) for cells in sample})

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        packers = {alias: text.packer(column, self._missing) for alias, column in wanted.items()}
        self._spools.append(spool := Spool())  # its files last as long as it does
        names = {alias: column.name for alias, column in wanted.items()}
        with closing(self._batches(names, _BATCH_ROWS)) as batches:
            for batch in batches:
                spool.add(pl.DataFrame([packers[cells.name].packed(cells) for cells in batch]))
        dtypes = text.dtypes({alias: one.cells for alias, one in packers.items()}, wanted)
        columns = {
            alias: one.unpacked(pl.col(alias), dtypes[alias]) for alias, one in packers.items()
        }
        rows = pl.concat(part.select(**columns) for part in spool.parts())
        text.warn_of_odd_classes(rows, wanted)
        return Selection.of(rows, spool.rows)

    def _batches(self, names: Mapping[str, str], size: int) -> Generator[pl.DataFrame, None, None]:
        """The named columns as text, under their aliases: at least one batch, of about `size`."""
        import duckdb

        # Without a limit, DuckDB keeps what it has read.
        config: dict[str, Any] = {"memory_limit": "500MB", "temp_directory": ""}
        held = empty = pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        with duckdb.connect(config=config) as connection, reading(self._title, duckdb.Error):
            connection.execute("SET enable_progress_bar = false")
            connection.execute("SET streaming_buffer_size = '32MB'")  # it parses while we pack
            for header, files in self._groups.items():
                for batch in _Scan(connection, header, files, self._quoting).batches(names, size):
                    held = held.vstack(batch)  # each file ends a batch, however small
                    if held.height >= size or held.n_chunks() >= _MOST_CHUNKS:
                        yield held
                        held = empty
        yield held


def _require_whole(path: str, codec: str | None) -> None:
    """DuckDB 1 reads an archive that is cut short as far as it goes, without a word."""
    import duckdb
    import pyarrow as pa

    if codec and duckdb.__version__.startswith("1."):
        with pa.input_stream(Path(path).absolute(), compression=codec) as stream:
            while stream.read(2**20):
                pass


class _Scan:
    """One call of DuckDB's reader, on files with the same header. It calls the columns c0, c1..."""

    def __init__(
        self, connection: Any, header: Header, files: Sequence[File], quoting: str
    ) -> None:
        self._connection, self._header, self._files = connection, header, files
        self._cells = [f"c{n}" for n in range(len(header.names))]
        self._has_warned = False
        self._options: dict[str, Any] = {
            "paths": [glob.escape(str(Path(file.path).absolute())) for file in files],
            "columns": dict.fromkeys(self._cells, "VARCHAR"),
            "header": True,
            "skip": header.rows_above,
            "sep": header.separator,
            "quote": "" if quoting == "none" else '"',
            "escape": {"standard": '"', "backslash": "\\", "none": ""}[quoting],
            "blanks": ["", " ".strip(header.separator)],  # such cells may trail a row
            "codec": header.codec or "none",
        }

    def batches(self, names: Mapping[str, str], size: int) -> Iterator[pl.DataFrame]:
        self._require_header_in_place()
        own = dict(zip(self._header.names, self._cells, strict=True))
        read = [own[name] for name in dict.fromkeys(names.values()) if name in own]
        columns = [
            (pl.col(own[name]) if name in own else self._key(name)).alias(alias)
            for alias, name in names.items()
        ]
        may_have_quotes = self._header.may_have_quotes
        if may_have_quotes or not own.keys() >= set(names.values()):
            read.append("file_index")
        if may_have_quotes:
            read.append(f"{self._swallowed_rows()} AS swallowed")
        rejects = f", store_rejects = true, rejects_limit = {_MOST_REJECTS}"
        query = f"""
            SELECT {", ".join(read)}
            FROM {_READ.format(more=rejects)}
            -- Spreadsheets save blank rows. The first branch only saves time.
            WHERE CASE
                WHEN c0 >= '!' THEN true
                ELSE trim(concat({", ".join(self._cells)}), ' \t\u00a0') <> ''
            END
        """
        # A query with parameters would not stream.
        for name, value in self._options.items():
            self._connection.execute(f'SET VARIABLE "{name}" = ?', [value])
        query = re.sub(r"\$(\w+)", r"getvariable('\1')", query)
        for batch in self._connection.sql(query).to_arrow_reader(size):
            rows = pl.DataFrame(batch)
            if may_have_quotes and rows["swallowed"].null_count() < rows.height:
                self._report_swallowed(*rows["file_index", "swallowed"].drop_nulls().row(0))
            yield rows.select(columns)
        self._require_no_rejects()

    def _key(self, name: str) -> pl.Expr:
        if bare := [file for file in self._files if name not in file.keys]:
            raise lacking(bare[0].path, name)
        keys = pl.Series([file.keys[name] for file in self._files], dtype=pl.String)
        return pl.lit(keys).gather("file_index")

    def _require_header_in_place(self) -> None:
        """An odd quote or line end above the rows can make DuckDB skip them all without a word."""
        if not (self._header.rows_above or self._header.may_have_quotes):
            return
        query = f"FROM {_READ.format(more=', ignore_errors = true')} LIMIT 1"
        for file, path in zip(self._files, self._options["paths"], strict=True):
            options = self._options | {"paths": path, "header": False}
            first = self._connection.execute(query, options).fetchone() or ()
            if numbered([(cell or "").strip() for cell in first]) != self._header.names:
                raise InputError(
                    f"cannot read {file.path!r} as CSV: its header, or a line above it, has a "
                    "stray quote or mixed line ends; remove them, or give --quoting none"
                )

    def _swallowed_rows(self) -> str:
        """SQL for a quoted cell with a whole row's separators for each line that it adds."""
        cases = (
            f"WHEN contains({cell}, chr(10)) AND len(string_split({cell}, $sep)) - 1 "
            f"= {len(self._cells) - 1} * len(regexp_extract_all({cell}, '[\\r\\n]+')) THEN {cell}"
            for cell in self._cells
        )
        return f"CASE {' '.join(cases)} END"

    def _report_swallowed(self, file: int, cell: str) -> None:
        """Prose may well hold line breaks and that many commas, but hardly tabs."""
        message = (
            f"in {self._files[file].path!r}, a quote before {cell[:30]!r} is closed only on a "
            "later line, which makes one cell of what look like rows; if its quotes are plain "
            "text, give --quoting none"
        )
        if self._header.separator == "\t":
            raise InputError(message)
        if not self._has_warned:
            errors.warn(message)
        self._has_warned = True

    def _require_no_rejects(self) -> None:
        """DuckDB also rejects a blank row of the wrong length, which does no harm."""
        query = """
            SELECT file_path, line, error_type::TEXT, trim(csv_line, chr(10) || chr(13))
            FROM reject_errors JOIN reject_scans USING (scan_id, file_id)
            QUALIFY trim(csv_line, $blank) <> '' OR count(*) OVER () >= $most
            ORDER BY file_id, line, error_type <> 'UNQUOTED VALUE' LIMIT 1
        """
        options = {"blank": f' \t\r\n"{self._header.separator}', "most": _MOST_REJECTS}
        for path, line, kind, row in self._connection.execute(query, options).fetchall():
            shown = next((file.path for file in self._files if path.endswith(file.path)), path)
            is_run_on = kind.endswith("COLUMNS") and "\n" in row  # only a quote joins lines
            cause = _CAUSES.get("UNQUOTED VALUE" if is_run_on else kind, kind.lower())
            raise InputError(f"cannot read {shown!r} as CSV: at line {line}, {row[:60]!r}: {cause}")
        self._connection.execute("DROP TABLE reject_errors; DROP TABLE reject_scans")
