"""Running work on a Dask cluster. Import this only once there is a client."""

import time
import uuid
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
from distributed import KilledWorker, Reschedule, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError

from edgewise import __version__
from edgewise.errors import InputError
from edgewise.resampling.threads import Item, Mapper, Outcome, Work, one_blas_thread

# Blocks are bundled into tasks of about this length, which hides the scheduler's overhead.
_TASK_SECONDS, _SECONDS_FOR_EACH_THREAD = 0.5, 0.01


class _Shared(WorkerPlugin):  # type: ignore[misc]
    """The work and its data. A plugin reaches each worker once, also one that joins later."""

    def __init__(self, work: bytes) -> None:
        self.pickled, self.version = work, __version__

    def setup(self, worker: Any) -> None:
        self.cancel = np.zeros(1, np.uint8)
        if self.version != __version__:
            raise InputError(f"A worker has edgewise {__version__}, and this is {self.version}.")
        self.work = cloudpickle.loads(self.pickled)
        del self.pickled

    def teardown(self, worker: Any) -> None:
        self.cancel[0] = 1


def _task(name: str, items: Sequence[Any]) -> tuple[list[Any], float]:
    shared, started = get_worker().plugins.get(name), time.perf_counter()
    if shared is None:
        raise Reschedule
    if not hasattr(shared, "work"):
        raise InputError("A worker could not load the work. Give it this version of edgewise.")
    with one_blas_thread:
        found = [shared.work(item, shared.cancel) for item in items if not shared.cancel[0]]
    if shared.cancel[0]:  # Either nobody wants these any more, or this worker is retiring.
        raise Reschedule
    return found, time.perf_counter() - started


@contextmanager
def on_cluster(work: Work[Item, Outcome], client: Any) -> Iterator[Mapper[Item, Outcome]]:
    name, running = f"edgewise-{uuid.uuid4().hex}", deque[Any]()
    try:
        _share(work, client, name)
        yield partial(_outcomes, client, name, running)
    except KilledWorker as error:
        raise InputError(
            f"Workers kept dying in the same block, perhaps for lack of memory. {error}"
        ) from None
    except FutureCancelledError:
        raise InputError(
            "The cluster stopped before the run was done. With `checkpoint=`, a run resumes."
        ) from None
    finally:
        running.clear()
        with suppress(OSError, RuntimeError, ValueError):  # the cluster or the plugin may be gone
            if client.status == "running":
                client.unregister_worker_plugin(name)


def _share(work: Work[Item, Outcome], client: Any, name: str) -> None:
    try:
        client.register_plugin(_Shared(cloudpickle.dumps(work)), name=name)
    except Exception as error:
        raise InputError(
            f"The work cannot be sent to the cluster: {error} The scheduler and each worker need "
            f"edgewise {__version__}, and whatever your own functions import."
        ) from error


def _outcomes(client: Any, name: str, running: deque[Any], items: Sequence[Any]) -> Iterator[Any]:
    sent, bundle = 0, 1
    while sent < len(items) or running:
        threads = max(1, sum(client.nthreads().values()))
        while sent < len(items) and len(running) < 3 * threads:
            # Tasks shrink towards the end, so that all workers finish together.
            size = max(1, min(bundle, (len(items) - sent) // (2 * threads)))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # a person's recording
                task = client.submit(_task, name, tuple(items[sent : sent + size]), pure=False)
            running.append(task)
            sent += size
        found, seconds = running.popleft().result()
        wanted = max(_TASK_SECONDS, _SECONDS_FOR_EACH_THREAD * threads)
        bundle = int(np.clip(wanted * len(found) / (seconds + 1e-6), 1, 8 * len(found)))
        yield from found
