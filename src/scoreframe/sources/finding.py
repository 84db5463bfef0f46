"""Which files a path, folder or glob stands for, and the keys that their folders give them."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from scoreframe import errors
from scoreframe.errors import InputError

FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "CSV"),
    **dict.fromkeys((".arrow", ".arrows", ".ipc", ".feather"), "Arrow IPC"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
}
# Folders whose log says which of their files count, and a pattern that finds the log.
LOGS = {
    "a Delta table": "_delta_log/*.json",
    "an Iceberg table": "metadata/*.metadata.json",
    "a Hudi table": ".hoodie/hoodie.properties",
    "a Paimon table": "snapshot/snapshot-*",
    "the output of a Spark stream": "_spark_metadata/*",
}
WILDCARD = re.compile(r"[*?[]")
_COMPRESSED = re.compile(r"\.(gz|gzip|zst|zstd|snappy|brotli|lz4|bz2|xz|zip)$")
# Hidden names, Excel's lock files, and what Hadoop and Spark keep beside the data.
_NEVER_DATA = re.compile(r"\.|~\$|(_temporary|_SUCCESS|_(common_)?metadata)$|_(committed|started)_")


class File(NamedTuple):
    path: str
    keys: Mapping[str, str | None]  # from folders named `key=value`


def find_files(path: str, expected: Collection[str] = ()) -> list[File]:
    """A path that exists is never a pattern."""
    given = Path(expanded(path))
    if given.is_file():
        return [File(str(given), {})]
    if given.is_fifo():
        raise InputError(f"{path!r} is a pipe, which can be read only once; save it as a file")
    root = given
    while not root.is_dir() and WILDCARD.search(str(root)):
        root = root.parent
    pattern = "**" if root == given else str(given.relative_to(root))
    matches = glob.iglob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    inside = [Path(name).parts for name in sorted(matches) if (root / name).is_file()]
    if pattern == "**":  # a folder may hold notes too
        inside = [parts for parts in inside if suffix(parts[-1]) in FORMATS.keys() - {".txt"}]
    files = [
        File(str(root.joinpath(*parts)), folder_keys(root.name, parts, expected))
        for parts in data_among(inside, path, Path(pattern).parts)
    ]
    if not files:
        raise InputError(f"no data file found at {path!r}")
    return files


def data_among(
    paths: Iterable[Sequence[str]], given: str, pattern: Sequence[str]
) -> list[Sequence[str]]:
    """Of the matches of a pattern, which is `**` for a folder, those that hold its rows."""
    found = [
        parts
        for parts in paths
        if not any(_NEVER_DATA.match(part) and part not in pattern for part in parts)
    ]
    # A leading `_` marks a writer's own files, such as `_schema.json` beside Parquet.
    plain = [parts for parts in found if not any(map(_is_marked, parts))]
    formats = {format_of(parts[-1]) for parts in plain}
    alike = [parts for parts in found if not formats or format_of(parts[-1]) in formats]
    if tuple(pattern) != ("**",) or not plain:
        return alike
    if left_out := set(map(tuple, alike)) - set(map(tuple, plain)):
        errors.warn(
            f"{'/'.join(min(left_out))!r} in {given!r} is left out, as is every name that starts "
            "with _; a glob reads those too"
        )
    return plain


def folder_keys(
    root: str, parts: Sequence[str], expected: Collection[str]
) -> dict[str, str | None]:
    """Folders above the given one are not data. It gives a key itself only if that is asked for."""
    folders = [root, *parts[:-1]] if root.partition("=")[0] in expected else parts[:-1]
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in (folder.partition("=") for folder in folders)
        if equals
    }


def each_once(files: Iterable[File]) -> list[File]:
    """Patterns may overlap, and a link such as `latest` may lead to a file a second time."""
    by_target: dict[object, File] = {}
    for file in files:
        by_target.setdefault((os.path.realpath(file.path), *file.keys.items()), file)
    return list(by_target.values())


def require_no_log(folders: Iterable[str], matches: Callable[[str, str], bool]) -> None:
    """Such a folder also holds files of deleted rows, and of writes that failed."""
    for folder in folders:
        for kind, log in LOGS.items():
            if matches(folder, log):
                way = "pass that folder itself" if "Delta" in kind else "load it with its own tools"
                raise InputError(f"{folder!r} is {kind}, whose log says which files count; {way}")


def expanded(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (Path's own refuses `~$a.csv`)


def has_match(folder: str, pattern: str) -> bool:
    return any(glob.iglob(pattern, root_dir=folder))  # noqa: PTH207


def suffix(name: str) -> str:
    """In lower case, and without that of a compression."""
    return Path(_COMPRESSED.sub("", name.lower())).suffix


def format_of(name: str) -> str | None:
    return FORMATS.get(suffix(name))


def _is_marked(name: str) -> bool:
    return name.startswith("_") and "=" not in name
