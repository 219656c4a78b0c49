"""Listening, and refusing to listen where strangers could read."""

import errno
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn

from memwiki.actions.search import build_index
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.core.restart import Staleness
from memwiki.core.settings import Config
from memwiki.gateway.app import build
from memwiki.gateway.auth.credentials import OWNER_VARIABLE, SHORTEST_ADVISED
from memwiki.gateway.auth.guard import is_loopback

_SHUTDOWN_SECONDS = 5
_LOOK_EVERY_SECONDS = 1


@dataclass(frozen=True)
class Gateway:
    url: str
    notices: list[str]
    server: uvicorn.Server
    listener: socket.socket

    def run(self, staleness: Staleness | None = None) -> str:
        """Serve until a signal comes, or there is a reason to restart, which is returned."""
        reasons = [""]

        def watch() -> None:
            while staleness and not self.server.should_exit:
                time.sleep(_LOOK_EVERY_SECONDS)
                if reason := staleness.reason_to_restart():
                    reasons.append(reason)
                    self.server.should_exit = True

        threading.Thread(target=watch, daemon=True).start()
        self.server.run([self.listener])
        return reasons[-1]


@contextmanager
def listening(
    home: Home, config: Config, host: str, port: int, *, allow_anyone: bool = False
) -> Iterator[Gateway]:
    """Port 0 is any free one."""
    family, address = _resolve(host, port)
    is_local = is_loopback(address[0])
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    guard = build(home, config, is_local_only=not allow_anyone)
    credentials = guard.credentials
    if not (is_local or credentials.is_closed or allow_anyone):
        raise MemwikiError(
            f"Refusing to serve on {host} without authentication, since others could read the "
            f"wiki. Run `memwiki token create NAME`, or set {OWNER_VARIABLE}."
        )
    is_closed = credentials.is_closed
    notices = {
        "Every request needs a token.": is_closed,
        "No token is needed from this machine.": not (is_closed or allow_anyone),
        "WARNING: anyone who reaches it can read the whole wiki.": allow_anyone and not is_closed,
        "Warning: it has no TLS. Keep it behind a reverse proxy.": not is_local,
        f"Warning: {OWNER_VARIABLE} is short enough to guess. Use `openssl rand -hex 32`.": (
            0 < len(credentials.owner_secret) < SHORTEST_ADVISED
        ),
    }
    settings = uvicorn.Config(
        guard,
        interface="asgi3",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with _listen(family, address) as listener:
        home.create()
        build_index(home)  # now, so that the first requests do not all start to build it
        name = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
        url = f"http://{name}:{listener.getsockname()[1]}"
        said = [notice for notice, applies in notices.items() if applies]
        yield Gateway(url, said, uvicorn.Server(settings), listener)


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    """What is judged is what is bound, whatever the name looks like."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise MemwikiError(f"{host!r} is no address. Give one such as 127.0.0.1.") from None
    family, *_, address = min(found, key=lambda candidate: candidate[0] != socket.AF_INET)
    return family, (str(address[0]), port)


def _listen(family: socket.AddressFamily, address: tuple[str, int]) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise MemwikiError(
            f"Cannot listen on port {address[1]} of {address[0]}: {cause}. "
            "Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
