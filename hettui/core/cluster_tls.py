"""TLS for the local cluster, in which one broken connection leaves the others working."""

import ssl
from collections.abc import Callable
from typing import Any

import distributed


class IndependentSocket(ssl.SSLSocket):
    """Python leaves a broken pipe in OpenSSL's error queue, which a thread's sockets share.

    The next healthy socket would report it as its own, and Dask would drop that connection too:
    https://github.com/python/cpython/issues/148594
    """

    def read(self, *args: Any, **kwargs: Any) -> Any:
        return self._leaving_no_error(super().read, *args, **kwargs)

    def send(self, *args: Any, **kwargs: Any) -> Any:
        return self._leaving_no_error(super().send, *args, **kwargs)

    def _leaving_no_error(self, transfer: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        try:
            return transfer(*args, **kwargs)
        except ConnectionError:
            # `ssl` has no call that empties the queue, but each new session does.
            self.context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), self.server_side)
            raise


class LocalSecurity(distributed.Security):  # type: ignore[misc]
    """Dask's TLS settings, with an `IndependentSocket` at both ends of each connection."""

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _with_independent_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _with_independent_sockets(super().get_listen_args(role))


def _with_independent_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = IndependentSocket
    return arguments
