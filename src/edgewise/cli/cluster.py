"""From --scheduler's address to the library's `client=`."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from edgewise.errors import InputError, extra

Outcome = TypeVar("Outcome")

_SECONDS_TO_CONNECT = 5


def call_of(
    function: Callable[..., Outcome], *data: Any, client: str | None = None, **options: Any
) -> Callable[[], Outcome]:
    """Like `partial`, but `client` is an address, with a connection for as long as the call."""

    def call() -> Outcome:
        if client is None:
            return function(*data, **options)
        with _connected(client) as connection:
            return function(*data, client=connection, **options)

    return call


def _connected(address: str) -> Any:
    distributed = extra("distributed", "dask")
    if not address.strip():  # such as an unset variable, for which Dask would start a cluster
        raise InputError("--scheduler is empty. Give the address that `dask scheduler` prints.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs what it also raises
    try:
        _require_answer(distributed, address)
        return distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as error:  # Dask has several kinds for an address that it cannot use
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.') or 'no answer'}. "
            "Check that it runs, and give the address that `dask scheduler` prints."
        ) from None


def _require_answer(distributed: Any, address: str) -> None:
    """A client would wait for ever at a port where something else listens, such as a dashboard."""
    import asyncio

    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        async with distributed.rpc(address, connection_args=security) as scheduler:
            await scheduler.identity()

    asyncio.run(asyncio.wait_for(greet(), _SECONDS_TO_CONNECT))
