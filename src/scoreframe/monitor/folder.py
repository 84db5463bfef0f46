"""`save`: a folder with one Parquet file for each period. No name of the user's is in a path."""

import io
import os
import re
from pathlib import Path
from typing import Any

import polars as pl

from scoreframe.errors import InputError
from scoreframe.monitor import format, locks, periods
from scoreframe.monitor.loading import Summary, load
from scoreframe.sources import finding, remote

_STORED = re.compile(r"\d{4}-\d\d(-\d\d(T\d\d)?)?\.parquet")
_DRAFT = ".scoreframe-draft"  # no reader takes a file with this ending for data


def save(summary: Any, folder: str | os.PathLike[str], *, force: bool = False) -> None:
    """Store a summary, in place of what the folder holds for each of its periods and models.

    If it fails or is killed, each period is the old one or the new one. Without `force`, it refuses
    to replace a period's model with fewer rows or fewer labels, and then changes nothing.
    """
    if remote.is_url(os.fspath(folder)):
        raise InputError("save needs a local folder, where a file can be replaced in one step")
    new, target = load(summary, ..., format.SUMS), Path(finding.expanded(os.fspath(folder)))
    if target.exists() and not target.is_dir():
        raise InputError(f"cannot save into {str(target)!r}: it is not a folder")
    target.mkdir(parents=True, exist_ok=True)
    if new.rows.is_empty():
        return
    with locks.writing(target):
        try:
            for draft, file in _drafted(new, target, force):
                draft.replace(file)
        finally:
            for draft in target.glob(f".*{_DRAFT}"):  # a killed process's too
                draft.unlink()


def _drafted(new: Summary, folder: Path, force: bool) -> list[tuple[Path, Path]]:
    """Write every period beside its file, so that a refusal or a full disk changes none."""
    rows, drafts = _as_stored(new), []
    if stored := _stored_files(folder):
        rows = _like(rows, _opened(max(stored), new))
    for (period,), part in rows.group_by(new.rows["period"].alias("summary_period")):
        file = folder / f"{periods.text(period, new.every)}.parquet"
        if not _STORED.fullmatch(file.name):
            raise InputError(
                f"the period {file.stem} is not in the years 0 to 9999; check the times"
            )
        if file.exists():
            old = _opened(file, new)
            if not force:
                _require_no_loss(old, part, file.stem)
            others = old.join(part, on="model", how="anti", nulls_equal=True)
            part = pl.concat([part, others.select(part.columns)], how="vertical_relaxed")
        drafts.append((folder / f".{file.stem}{_DRAFT}", file))
        _write(part, drafts[-1][0], file)
    return drafts


def _as_stored(summary: Summary) -> pl.DataFrame:
    start = periods.start(pl.col("period"), summary.every)
    keys = [summary.restored[key].alias(name) for key, name in summary.names.items()]
    rows = summary.rows.with_columns(*summary.settings.columns(), period=start)
    # Categories differ from day to day, and then their files would not read as one table.
    as_text = {pl.selectors.categorical() | pl.selectors.enum(): pl.String}
    return rows.select(*keys, *format.COLUMNS).cast(as_text)  # type: ignore[arg-type]


def _stored_files(folder: Path) -> list[Path]:
    try:
        files = [Path(file.path) for file in finding.find_files(str(folder))]
    except InputError:  # there are none
        return []
    for file in files:
        if file.parent != folder or not _STORED.fullmatch(file.name):
            raise InputError(
                f"{str(file)!r} was not written by save, and would be read with the summaries; "
                "move it, or save into a folder of their own"
            )
    return files


def _opened(file: Path, new: Summary) -> pl.DataFrame:
    old = load(file, ..., format.SUMS)
    old.settings.require_same(new.settings)
    return _as_stored(old)


def _like(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The files must read as one table, so a key keeps its kind of type."""
    for column in rows.drop(format.COLUMNS):
        own, theirs = column.dtype, stored.schema[column.name]
        if column.is_null().all():
            rows = rows.with_columns(pl.lit(None, theirs).alias(column.name))
        elif not (theirs in (own, pl.Null) or (own.is_numeric() and theirs.is_numeric())):
            raise InputError(
                f"the key {column.name!r} has type {own}, but {theirs} in the folder; cast it"
            )
    return rows


def _require_no_loss(old: pl.DataFrame, new: pl.DataFrame, period: str) -> None:
    sizes = {
        "rows": pl.sum_horizontal(format.ROW_COUNTS).sum(),
        "labels": pl.sum_horizontal("n_positive", "n_negative").sum(),
    }
    before, after = (part.group_by("model").agg(**sizes) for part in (old, new))
    for both in before.join(after, on="model", suffix="_new", nulls_equal=True).to_dicts():
        for what in sizes:
            if both[f"{what}_new"] < both[what]:
                raise InputError(
                    f"the folder has {both[what]:,} {what} of {both['model']!r} for {period}, and "
                    f"this summary only {both[f'{what}_new']:,}; summarize the whole period, or "
                    "set force= to replace it anyway"
                )


def _write(rows: pl.DataFrame, draft: Path, file: Path) -> None:
    rows.write_parquet(content := io.BytesIO())  # so that a full disk is a plain OSError
    with draft.open("wb") as opened:
        opened.write(content.getbuffer())
        opened.flush()
        os.fsync(opened.fileno())
    if file.exists():
        draft.chmod(file.stat().st_mode)
