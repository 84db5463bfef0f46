"""A path, glob or folder: the one reader behind the table functions and the command line."""

import glob
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from scoreframe.errors import InputError
from scoreframe.sources import delimited, text
from scoreframe.sources.source import Selection, Source, Wanted, renamed

_FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "CSV"),
    **dict.fromkeys((".arrow", ".ipc", ".feather"), "Arrow IPC"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
}


@dataclass(frozen=True)
class FileSource(Source):
    title: str
    frame: pl.LazyFrame
    untyped: Collection[str]  # the columns that the files give only as text

    def columns(self) -> Sequence[str]:
        with self.reading():
            return self.frame.collect_schema().names()

    def schema(self) -> pl.Schema:
        with self.reading():
            return text.guessed_schema(self.frame, self.untyped)

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        untyped = {alias: column for alias, column in wanted.items() if column.name in self.untyped}
        with self.reading():
            return Selection.of(*text.typed(renamed(self.frame, wanted), untyped))

    @contextmanager
    def reading(self) -> Iterator[None]:
        with _reading(self.title):
            yield


def open_files(path: str, expected: Collection[str]) -> FileSource:
    files = find_files(path)
    kind, *others = sorted({_format(file) or "" for file in files})
    if not kind:
        suffixes = ", ".join(_FORMATS)
        raise InputError(f"cannot tell the format of {path!r}; its name must end in {suffixes}")
    if others:
        raise InputError(f"{path!r} holds {kind} and {others[0]} files; choose with a glob")
    title = f"{path!r} as {kind}"
    with _reading(title):
        if kind == "CSV":
            frame = delimited.scan(files, expected)
            return FileSource(title, frame, frame.collect_schema().names())
        if kind == "JSON Lines":
            return FileSource(title, _scan_json_lines(files, title), ())
        scan = pl.scan_parquet if kind == "Parquet" else pl.scan_ipc
        stored = scan(files[0], glob=False, hive_partitioning=False).collect_schema()
        folders = [part.partition("=")[0] for part in files[0].parent.parts if "=" in part]
        if not (untyped := [name for name in folders if name not in stored]):
            return FileSource(title, scan(files, glob=False, hive_partitioning=False), ())
        hive = {name: stored.get(name, pl.String()) for name in folders}
        frame = scan(files, glob=False, hive_partitioning=True, hive_schema=hive)
        return FileSource(title, frame, untyped)


def find_files(path: str) -> list[Path]:
    given = Path(path).expanduser()
    if given.is_file():
        return [given]
    # Neither looks into hidden files and folders; `_` marks a writer's own, such as `_SUCCESS`.
    if given.is_dir():
        inside = glob.iglob("**", root_dir=given, recursive=True)  # noqa: PTH207
        own = [name for name in inside if not any(map(_is_bookkeeping, Path(name).parts))]
        found = [given / name for name in own if _format(Path(name)) and not name.endswith(".txt")]
    else:
        matches = map(Path, glob.iglob(str(given), recursive=True))  # noqa: PTH207
        found = [match for match in matches if not _is_bookkeeping(match.name)]
    if files := sorted(file for file in found if file.is_file()):
        return files
    raise InputError(f"no data file found at {path!r}")


def _scan_json_lines(files: list[Path], title: str) -> pl.LazyFrame:
    frame = pl.scan_ndjson(files, infer_schema_length=None)
    try:
        return pl.scan_ndjson(files, schema=frame.collect_schema())
    except pl.exceptions.ComputeError as error:  # the parser's own words say little
        raise InputError(
            f"cannot read {title}: it must have one whole JSON object on each line, with no "
            "array around them, in UTF-8 without a BOM, and with null in place of NaN"
        ) from error


def _is_bookkeeping(name: str) -> bool:
    return name.startswith("_") and "=" not in name


def _format(file: Path) -> str | None:
    name = file.name.lower().removesuffix(".gz").removesuffix(".zst")
    return _FORMATS.get(Path(name).suffix)


@contextmanager
def _reading(title: str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except (
        pl.exceptions.PolarsError,
        duckdb.InvalidInputException,
        duckdb.IOException,
        OSError,
    ) as error:
        raise InputError(f"cannot read {title}: {delimited.cause(error)}") from error
