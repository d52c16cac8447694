"""Where a method runs. None of this changes its result."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from edgewise.data.dataset import Dataset
from edgewise.errors import InputError, extra
from edgewise.methods import options
from edgewise.resampling.checkpoint import Checkpoint
from edgewise.resampling.progress import showing_progress
from edgewise.resampling.runner import Runner
from edgewise.resampling.threads import usable_cores

Folder: TypeAlias = str | os.PathLike[str] | None


class Resources:
    def __init__(
        self,
        n_jobs: int | None,
        progress: bool | None,
        client: Any = None,
        checkpoint: Folder = None,
    ) -> None:
        whole = isinstance(n_jobs, Integral) and not isinstance(n_jobs, bool)
        if n_jobs is not None and (not whole or (n_jobs < 1 and n_jobs != -1)):
            raise InputError(f"`n_jobs=` must be at least 1, or -1 for all cores; got {n_jobs!r}.")
        if not isinstance(checkpoint, str | os.PathLike | None) or checkpoint == "":
            raise InputError(f"`checkpoint=` must be a folder; got {checkpoint!r:.60}.")
        if client is not None:
            _require_client(client)
        self.n_jobs, self.progress, self.client = n_jobs, progress, client
        self.checkpoint = None if checkpoint is None else Checkpoint(checkpoint)

    def seed(self, rng: int | np.random.Generator | None) -> int:
        """Without an `rng`, a run that resumes takes up its earlier seed."""
        if rng is None and self.checkpoint is not None:
            rng = self.checkpoint.seed()
        return options.seed_from(rng)

    def claim(self, facts: Mapping[str, Any], dataset: Dataset | None = None) -> None:
        """Tie the checkpoint, if there is one, to these settings and data."""
        if self.checkpoint is not None:
            data = {} if dataset is None else {"data": [*dataset.observations, *dataset.plan]}
            self.checkpoint.claim({**facts, **data})

    @contextmanager
    def runner(
        self, activity: str, compiled: bool = True, nodes: int = 1, networks: int = 1
    ) -> Iterator[Runner]:
        with showing_progress(activity, self.progress) as shown:
            threads = self._threads(compiled, nodes, networks)
            yield Runner(threads, shown, self.client, self.checkpoint)

    def _threads(self, compiled: bool, nodes: int, networks: int) -> int:
        """A user's function gets some only if they ask for more than one."""
        if not compiled and self.n_jobs in (None, 1):
            return 0
        if self.n_jobs is None:
            # A thread holds about 1 kB for each pair of nodes in two networks. All get 4 GB.
            return max(1, min(usable_cores(), 8_000_000 // (nodes**2 * networks)))
        return usable_cores() if self.n_jobs == -1 else min(int(self.n_jobs), 256)


def _require_client(client: Any) -> None:
    if not isinstance(client, extra("distributed", "dask").Client) or client.asynchronous:
        raise InputError(
            "`client=` must be a dask.distributed.Client, such as Client(cluster) or "
            f"Client(address); got {client!r:.60}."
        )
    if client.status != "running":
        raise InputError("The Dask client is closed. Make a new one, or leave out `client=`.")
