import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

pytest.importorskip("distributed")


@contextmanager
def connection(security):
    ours, theirs = socket.socketpair()
    listening = security.get_listen_args("scheduler")["ssl_context"]
    calling = security.get_connection_args("client")["ssl_context"]
    with ThreadPoolExecutor(1) as other_side:
        accepted = other_side.submit(listening.wrap_socket, theirs, server_side=True)
        with calling.wrap_socket(ours) as client, accepted.result() as server:
            client.setblocking(False)
            server.setblocking(False)
            yield client, server


@pytest.mark.parametrize("side", [0, 1], ids=["client", "server"])
@pytest.mark.parametrize(
    "use", [lambda end: end.recv(1), lambda end: end.send(b"x")], ids=["read", "write"]
)
def test_a_broken_connection_leaves_the_others_working(side, use):
    from hettui.core.cluster_tls import LocalSecurity

    security = LocalSecurity.temporary()
    with connection(security) as broken, connection(security) as healthy:
        broken[1 - side].close()
        with suppress(OSError):
            use(broken[side])
        with pytest.raises(ssl.SSLWantReadError):
            healthy[1].recv(1)
