"""Rows that were dear to parse, kept in memory up to a limit and in temporary files beyond it."""

import shutil
import tempfile
import weakref
from functools import cached_property
from itertools import groupby
from pathlib import Path

import polars as pl

_HELD_BYTES = 128 * 2**20


class Spool:
    def __init__(self) -> None:
        self.rows = 0
        self._bytes = 0.0
        self._held: list[pl.DataFrame] = []
        self._written: list[tuple[pl.Schema, Path]] = []

    def add(self, batch: pl.DataFrame) -> None:
        self.rows += batch.height
        self._bytes += batch.estimated_size()
        if self._bytes <= _HELD_BYTES:
            self._held.append(batch)
        else:
            batch.write_ipc(path := self._folder / f"{len(self._written)}.arrow")
            self._written.append((batch.schema, path))

    def parts(self) -> list[pl.LazyFrame]:
        """The batches in order, with neighbours of the same types joined."""
        held = groupby(self._held, lambda batch: batch.schema)
        written = groupby(self._written, lambda entry: entry[0])
        return [pl.concat(batches).lazy() for _, batches in held] + [
            pl.scan_ipc([path for _, path in entries], glob=False, hive_partitioning=False)
            for _, entries in written
        ]

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="scoreframe-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
