"""Files that store their columns' types: Parquet, Arrow IPC, JSON Lines and Delta tables."""

import glob
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from scoreframe.errors import InputError, needing_extra
from scoreframe.expr.columns import named
from scoreframe.sources import finding, remote, text
from scoreframe.sources.finding import File
from scoreframe.sources.source import Selection, Source, Wanted, lacking, reading

_PATH = "scoreframe: the file's path"


@dataclass(frozen=True)
class Group:
    """Files with the same columns and keys, which one scan reads."""

    files: Sequence[File]
    frame: pl.LazyFrame  # with `_PATH`, if there are keys

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return {name: dtype for name, dtype in self.frame.collect_schema().items() if name != _PATH}

    @cached_property
    def rows(self) -> int:
        return int(self.frame.select(pl.len()).collect(engine="streaming").item())

    @cached_property
    def keys(self) -> list[str]:
        """A stored column wins over a folder of its name."""
        return [name for name in self.files[0].keys if name not in self.schema]

    def key(self, name: str) -> pl.Series:
        return pl.Series([file.keys[name] for file in self.files], dtype=pl.String)

    def by_file(self, values: pl.Series) -> pl.Expr:
        return pl.col(_PATH).replace_strict([_absolute(file) for file in self.files], values)


@dataclass(frozen=True)
class StoredSource(Source):
    title: str
    groups: Sequence[Group]
    missing: Sequence[str]

    def columns(self) -> Sequence[str]:
        return list({name: 0 for group in self.groups for name in (*group.schema, *group.keys)})

    def schema(self) -> pl.Schema:
        first = self.groups[0]
        dtypes = first.schema | {name: text.guessed(first.key(name)) for name in first.keys}
        return pl.Schema(
            (name, dtype)
            for name, dtype in dtypes.items()
            if all(name in group.schema or name in group.keys for group in self.groups)
        )

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        in_folders = {}
        for alias, column in wanted.items():
            _require_one_kind(self.groups, column.name)
            if keys := [one.key(column.name) for one in self.groups if column.name in one.keys]:
                in_folders[alias] = text.cleaned(pl.concat(keys), column, self.missing)
        dtypes = text.dtypes(in_folders, wanted)

        def read(group: Group, alias: str, column: Wanted) -> pl.Expr:
            if column.name in group.keys:
                cells = text.cleaned(group.key(column.name), column, self.missing)
                return group.by_file(text.typed(cells, dtypes[alias]))
            values, dtype = named(column.name), group.schema[column.name]
            if self.missing and column.may_be_missing and not dtype.is_nested():
                spelt = pl.Series(self.missing).cast(
                    dtype if dtype.is_numeric() else pl.String, strict=False
                )
                values = pl.when(~values.cast(spelt.dtype).is_in(spelt.implode())).then(values)
            if dtype == pl.Float32 and any(
                one.schema.get(column.name) == pl.Float64 for one in self.groups
            ):
                return values.cast(pl.String).cast(pl.Float64)  # so that its 0.7 still passes 0.7
            return values

        parts = [
            group.frame.select(read(group, *column).alias(column[0]) for column in wanted.items())
            for group in self.groups
        ]
        with self.reading():
            frame = pl.concat(parts, how="vertical_relaxed")
            return Selection.of(frame, sum(group.rows for group in self.groups))

    def reading(self) -> AbstractContextManager[None]:
        return reading(self.title)


def scan(title: str, kind: str, files: Sequence[File], missing: Sequence[str]) -> StoredSource:
    if kind == "JSON Lines":
        groups = _json_lines(title, files)
    else:
        groups = _grouped(files, kind, _parquet if kind == "Parquet" else _ipc)
    with reading(title):
        # A writer may give an empty part no columns, or other types.
        filled = [group for group in groups if group.rows] or groups[:1]
    return StoredSource(title, filled, missing)


def delta(title: str, path: str, missing: Sequence[str]) -> StoredSource:
    with needing_extra("delta"):
        from deltalake.exceptions import DeltaError
    title = f"{title} as a Delta table"
    with reading(title, DeltaError):
        group = Group([File(path, {})], pl.scan_delta(finding.expanded(path)))
        _ = group.schema, group.rows  # the log is read here, where its errors are worded
    return StoredSource(title, [group], missing)


def _grouped(
    files: Sequence[File], kind: str, scan: Callable[[list[str]], pl.LazyFrame]
) -> list[Group]:
    def schema(file: File) -> object:
        if not remote.is_url(file.path) and not Path(file.path).stat().st_size:
            raise InputError(f"{file.path!r} is empty, as if its writer had failed; remove it")
        with reading(f"{remote.without_query(file.path)!r} as {kind}"):
            return tuple(scan([_absolute(file)]).collect_schema().items())

    alike = defaultdict(list)
    with ThreadPoolExecutor(16 if remote.is_url(files[0].path) else 1) as pool:
        for file, columns in zip(files, pool.map(schema, files), strict=True):
            alike[columns, *file.keys].append(file)
    return [Group(group, scan([_absolute(file) for file in group])) for group in alike.values()]


def _parquet(paths: list[str]) -> pl.LazyFrame:
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False, include_file_paths=_PATH)


def _ipc(paths: list[str]) -> pl.LazyFrame:
    def is_stream(path: str) -> bool:
        with Path(path).open("rb") as file:
            return file.read(4) == b"\xff\xff\xff\xff"

    def scan(paths: list[str]) -> pl.LazyFrame:
        return pl.scan_ipc(paths, glob=False, hive_partitioning=False, include_file_paths=_PATH)

    def streamed(path: str) -> pl.LazyFrame:
        return (
            pl.read_ipc_stream(Path(path).read_bytes())
            .lazy()
            .with_columns(pl.lit(path).alias(_PATH))
        )

    if not any(map(is_stream, paths)):
        return scan(paths)
    return pl.concat(streamed(path) if is_stream(path) else scan([path]) for path in paths)


def _json_lines(title: str, files: Sequence[File]) -> list[Group]:
    """One schema, since a line may leave its null columns out. All lines have a say in it."""
    files = [file for file in files if Path(file.path).stat().st_size] or files
    try:
        schema = pl.scan_ndjson(_patterns(files), infer_schema_length=None).collect_schema()
    except (pl.exceptions.ComputeError, OSError) as error:  # the parser's own words say little
        for file in files if len(files) > 1 else ():
            _json_lines(f"{file.path!r} as JSON Lines", [file])
        raise InputError(
            f"cannot read {title}: it must have one whole JSON object on each line, with no "
            "array around them, in UTF-8 without a BOM, and with null in place of NaN"
        ) from error
    alike = defaultdict(list)
    for file in files:
        alike[tuple(file.keys)].append(file)
    return [
        Group(group, pl.scan_ndjson(_patterns(group), schema=schema, include_file_paths=_PATH))
        for group in alike.values()
    ]


def _patterns(files: Sequence[File]) -> list[str]:
    """For the one scan that always takes patterns."""
    return [glob.escape(_absolute(file)) for file in files]


def _absolute(file: File) -> str:
    return file.path if remote.is_url(file.path) else str(Path(file.path).absolute())


def _require_one_kind(groups: Sequence[Group], name: str) -> None:
    """Numbers of any width go together. Numbers and text would silently become text."""
    kinds: dict[object, str] = {}
    for group in groups:
        path = remote.without_query(group.files[0].path)
        if name not in group.schema and name not in group.keys:
            raise lacking(path, name)
        if (dtype := group.schema.get(name, pl.Null())) != pl.Null:
            is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
            kind = "number" if dtype.is_numeric() else is_text or dtype.base_type()
            kinds.setdefault(kind, f"{dtype} in {path!r}")
    if len(kinds) > 1:
        raise InputError(f"column {name!r} is {' but '.join(kinds.values())}; give it one type")
