"""Running the server of `compile --serve`, and finding one that is running."""

import errno
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.publish.outputs import fingerprint

LOOPBACK = "127.0.0.1"

_SITE_HEADER = "Memwiki-Site"
_SHUTDOWN_SECONDS = 1
_REMEDY = "Choose another with --port, or leave that out and set `port` under [site] in config.toml"


@contextmanager
def serving(home: Home, port: int) -> Iterator[str]:
    """Serve the site on loopback from a thread, and yield its address. Port 0 is any free one."""
    import uvicorn  # these two are slow to import, and `memwiki open` needs neither

    from memwiki.publish.static import LiveSite

    settings = uvicorn.Config(
        LiveSite(home.site, {_SITE_HEADER: _tag_of(home.site)}),
        interface="asgi3",
        lifespan="off",
        ws="none",
        workers=1,
        log_config=None,
        log_level="critical",  # the terminal belongs to the compiler
        access_log=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(settings)
    with _listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def running_address(home: Home, port: int) -> str | None:
    """None if the port is free, another program's, or that of another data folder's site."""
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=1)) as connection:
            connection.request("HEAD", "/")
            served = connection.getresponse().getheader(_SITE_HEADER)
    except (OSError, OverflowError, HTTPException):
        return None
    return f"http://{LOOPBACK}:{port}/" if served == _tag_of(home.site) else None


def _tag_of(site: Path) -> str:
    return fingerprint(str(site))


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise MemwikiError(f"{port} is no port number. {_REMEDY}.")
    try:
        listener = socket.create_server((LOOPBACK, port), backlog=socket.SOMAXCONN)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = f"Port {port} is in use, perhaps by another `memwiki compile --serve`"
        else:
            cause = f"Cannot listen on port {port} ({os.strerror(error.errno or 0)})"
        raise MemwikiError(f"{cause}. {_REMEDY}.") from None
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
