"""How kernels are compiled, and how a caller learns that it is happening."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile an entry point: called from Python, cached on disk, run without the GIL."""
    compiled = njit(nogil=True, error_model="numpy")(function)
    # Numba tries the package's folder, then the user's cache. Without either, every run compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def step(function: Function, **options: Any) -> Function:
    """Compile a part of a kernel. Leaving out its Python wrapper shortens the first run."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(error_model="numpy", **options)(function))


def summing_step(function: Function) -> Function:
    """As `step`, for plain arrays. Sums may be reordered, which lets them use vectors."""
    return step(function, fastmath={"reassoc", "contract"})


def borrowing_step(function: Function) -> Function:
    """As `step`, for one that makes no arrays. Those that it is given are not reference counted."""
    return step(function, _nrt=False)


class _Announcer(event.Listener):
    announced = False  # once in a process is enough

    def on_start(self, _event: event.Event) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            print("Compiling for this computer. This is needed only once.", file=sys.stderr)

    def on_end(self, _event: event.Event) -> None:
        pass


@contextmanager
def announcing_compiles() -> Iterator[None]:
    """Say so if a kernel has to be compiled, and nothing if all come from the cache."""
    with event.install_listener("numba:compile", _Announcer()):
        yield
