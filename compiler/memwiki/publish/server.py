"""Serving the site to this machine's browser, and reloading its pages when they change."""

import errno
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import quote, unquote

from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.publish.outputs import fingerprint

LOOPBACK = "127.0.0.1"

_SITE_HEADER = "Memwiki-Site"
_OWN_NAMES = (LOOPBACK, "localhost", "[::1]")
_SERVED_ONLY = files("memwiki_theme") / "served"
_RELOAD_SCRIPT = "/.reload.js"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_GUARDS = {
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    # Search data is script, which any web page could otherwise load from this port.
    "Cross-Origin-Resource-Policy": "same-origin",
}


@contextmanager
def serving(home: Home, port: int) -> Iterator[str]:
    """Serve the site on loopback from a thread, and yield its address. Port 0 is any free one."""
    remedy = (
        "Choose another with --port, or leave that out and set `port` under [site] in config.toml"
    )
    try:
        server = _Server((LOOPBACK, port), partial(_Handler, home.site))
    except OverflowError:
        raise MemwikiError(f"{port} is no port number. {remedy}.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = f"Port {port} is in use, perhaps by another `memwiki compile --serve`"
        else:
            cause = f"Cannot listen on port {port} ({error.strerror})"
        raise MemwikiError(f"{cause}. {remedy}.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_address[1]}/"
        finally:
            server.shutdown()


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


class _Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # without the look-up of our own name, which can take seconds

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is no news for the terminal."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, site: Path, *arguments: Any) -> None:
        self.site = site
        super().__init__(*arguments)

    def do_GET(self) -> None:
        path = unquote(self.path.partition("?")[0])
        if path.endswith("/"):
            path += "index.html"
        if not self._is_for_us():
            self._reply(HTTPStatus.FORBIDDEN, ".txt", b"This site answers to localhost only.\n")
        elif path == _RELOAD_SCRIPT:
            self._reply(HTTPStatus.OK, ".js", (_SERVED_ONLY / "reload.js").read_bytes())
        elif (content := self._read(path)) is not None:
            self._reply(HTTPStatus.OK, Path(path).suffix, content)
        elif self._read(f"{path}/index.html") is not None:
            self._reply(HTTPStatus.FOUND, ".txt", b"", Location=f"/{quote(path.strip('/'))}/")
        else:
            self._reply(HTTPStatus.NOT_FOUND, ".html", (_SERVED_ONLY / "absent.html").read_bytes())

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the compiler."""

    def _is_for_us(self) -> bool:
        """A web page can point a name of its own at loopback, but not hide that name."""
        host = self.headers.get("Host", "").lower()
        name, _, port = host.rpartition(":")
        return (name if port.isdecimal() else host) in _OWN_NAMES

    def _read(self, path: str) -> bytes | None:
        parts = path.split("/")
        if any(part.startswith(".") or "\\" in part for part in parts):
            return None
        try:
            file = self.site.joinpath(*parts).resolve()
            return file.read_bytes() if file.is_relative_to(self.site.resolve()) else None
        except (OSError, ValueError):
            return None

    def _reply(self, status: HTTPStatus, suffix: str, content: bytes, **more: str) -> None:
        version = f'"{zlib.crc32(content):08x}-{len(content)}"'
        if suffix == ".html":
            script = f"<script src='{_RELOAD_SCRIPT}' data-version='{version}'></script></body>"
            content = content.replace(b"</body>", script.encode())
        if status == HTTPStatus.OK and self.headers.get("If-None-Match") == version:
            status = HTTPStatus.NOT_MODIFIED
        headers = {
            "Content-Type": f"{_TYPES.get(suffix, 'text/plain')}; charset=utf-8",
            "Content-Length": str(len(content)),
            "ETag": version,
            _SITE_HEADER: _tag_of(self.site),
        }
        self.send_response(status)
        for name, value in (headers | _GUARDS | more).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and status != HTTPStatus.NOT_MODIFIED:
            self.wfile.write(content)
