"""How kernels are compiled, and how a caller learns that it is happening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile an entry point: called from Python, cached on disk, run without the GIL."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def step(function: Function) -> Function:
    """Compile a part of a kernel. Leaving out its Python wrapper shortens the first run."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(error_model="numpy", **options)(function))


class _FirstCompile(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self.pending = [announce]

    def on_start(self, _event: event.Event) -> None:
        while self.pending:
            self.pending.pop()()

    def on_end(self, _event: event.Event) -> None:
        pass


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if a kernel has to be compiled, and not if all come from the cache."""
    with event.install_listener("numba:compile", _FirstCompile(announce)):
        yield
