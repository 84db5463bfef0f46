"""Parquet under a URL. Polars makes every request, with its usual credentials."""

import re
from collections.abc import Collection

import polars as pl

from scoreframe.errors import InputError
from scoreframe.sources import finding
from scoreframe.sources.finding import File
from scoreframe.sources.source import reading

_URL = re.compile(r"(?i)(s3a?|gs|gcs|az|azure|abfss?|adl|hf|https?)://")


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def without_query(path: str) -> str:
    """A signed link's query is as good as a password."""
    return path.partition("?")[0] if _is_web(path) else path


def find_files(url: str, expected: Collection[str]) -> list[File]:
    if finding.format_of(without_query(url)) not in ("Parquet", None):
        raise InputError(f"only Parquet is read from a URL; download {without_query(url)!r} first")
    if _is_web(url):  # a web server lists no folders
        return [File(url, {})]
    parts = url.rstrip("/").split("/")
    depth = next((n for n, part in enumerate(parts) if finding.WILDCARD.search(part)), len(parts))
    root, pattern = "/".join(parts[:depth]), parts[depth:]
    with reading(repr(url)):
        paths = _listing(url)
    if paths == [url]:
        return [File(url, {})]
    folders = {path.rsplit("/", 1)[0] for path in paths}
    tables = {re.sub(r"(/[^/]*=[^/]*)*(/data)?$", "", folder) for folder in folders}
    tables |= {table.removesuffix("/data") for table in tables}
    finding.require_no_log(sorted({root, *tables}), has_match)
    inside = [path.removeprefix(f"{root}/").split("/") for path in paths]
    files = [
        File("/".join([root, *below]), finding.folder_keys(parts[depth - 1], below, expected))
        for below in finding.data_among(inside, url, pattern or ["**/*"])
    ]
    if not files:
        raise InputError(f"no data file found at {url!r}")
    return files


def has_match(folder: str, pattern: str) -> bool:
    if _is_web(folder) or finding.WILDCARD.search(folder):
        return False
    try:
        return not pl.scan_lines(f"{folder.rstrip('/')}/{pattern}").head(1).collect().is_empty()
    except (pl.exceptions.PolarsError, OSError):  # reading the data will say what is wrong
        return False


def _listing(url: str) -> list[str]:
    """Polars lists files only by scanning them. With no column chosen, it reads their footers."""
    paths = pl.scan_parquet(
        url,
        schema={},
        extra_columns="ignore",
        hive_partitioning=False,
        hidden_file_prefix=("_", "."),
        include_file_paths="path",
    )
    return sorted(paths.select("path").unique().collect(engine="streaming")["path"])


def _is_web(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))
