"""Keeping finished blocks on disk, so that a run can resume."""

import hashlib
import json
import os
import pickle
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from edgewise.errors import InputError, as_path, listed
from edgewise.resampling.threads import Item, Mapper, Outcome

FILE = "edgewise-checkpoint.sqlite"
_SECONDS_BETWEEN_WRITES = 1.0
_TABLES = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS blocks (stage INT, number INT, outcome BLOB, UNIQUE (stage, number));
"""


class Checkpoint:
    """A run with the same data and settings goes through the same stages, so they are numbered."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder, self.stage = as_path(folder), 0

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction: a crash leaves all of it or none."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(self.folder / FILE)
            try:
                with database:
                    database.executescript(_TABLES)
                    yield database
            finally:
                database.close()
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot use the checkpoint in {self.folder}: "
                f"{getattr(error, 'strerror', None) or error}."
            ) from None

    def _facts(self) -> dict[str, str]:
        if not os.path.isfile(self.folder / FILE):
            return {}
        with self._opened() as database:
            return dict(database.execute("SELECT name, value FROM facts"))

    def seed(self) -> int | None:
        """Of the run that is kept here, if there is one."""
        return int(seed) if (seed := self._facts().get("seed")) else None

    def claim(self, facts: Mapping[str, Any]) -> None:
        """Record what the blocks depend on, or refuse a checkpoint that depends on other facts."""
        own = {name: json.dumps(value, default=_digest) for name, value in facts.items()}
        kept = self._facts()
        if differing := [name for name in own if kept.get(name, own[name]) != own[name]]:
            raise InputError(
                f"The checkpoint in {self.folder} is from a run that differs in "
                f"{listed(differing)}. Repeat that run, or name an empty folder in `checkpoint=`."
            )
        with self._opened() as database:
            database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", own.items())

    def finished(self) -> int:
        """How many blocks of the next stage are kept."""
        with self._opened() as database:
            query = "SELECT count(*) FROM blocks WHERE stage = ?"
            return int(database.execute(query, [self.stage]).fetchone()[0])

    @contextmanager
    def resuming(self, mapper: Mapper[Item, Outcome]) -> Iterator[Mapper[Item, Outcome]]:
        """Each call of the mapper is a stage."""
        unwritten: list[tuple[int, int, bytes]] = []

        def write() -> None:
            with self._opened() as database:
                database.executemany("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?)", unwritten)
            unwritten.clear()

        def outcomes(items: Sequence[Item]) -> Iterator[Outcome]:
            stage, kept = self.stage, min(self.finished(), len(items))
            self.stage += 1
            yield from self._read(stage, kept)
            written = time.monotonic()
            for number, outcome in enumerate(mapper(items[kept:]), kept):
                unwritten.append((stage, number, pickle.dumps(outcome)))
                if time.monotonic() > written + _SECONDS_BETWEEN_WRITES:
                    write()
                    written = time.monotonic()
                yield outcome

        try:
            yield outcomes
        finally:
            write()

    def _read(self, stage: int, count: int) -> Iterator[Any]:
        query = "SELECT outcome FROM blocks WHERE stage = ? AND number >= ? ORDER BY number LIMIT ?"
        for first in range(0, count, 32):  # a few at a time, with the file closed in between
            with self._opened() as database:
                rows = database.execute(query, [stage, first, min(32, count - first)]).fetchall()
            yield from (pickle.loads(outcome) for (outcome,) in rows)


def _digest(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.shape} {hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()}"
    return str(value)
