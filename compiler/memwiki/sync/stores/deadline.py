"""An overall deadline for each HTTP request. A socket's timeout ends only a silent one.

The deadline is checked around each read and write, so no thread is left behind.
"""

import io
import socket
import time
from typing import Any

from botocore.awsrequest import (
    AWSHTTPConnection,
    AWSHTTPConnectionPool,
    AWSHTTPSConnection,
    AWSHTTPSConnectionPool,
)

# Bytes a second. Sixteen requests at once fit through a link of 256 kbit/s.
SLOWEST_RATE = 2000
# How far a request may fall behind that rate, in multiples of the socket's timeout.
GRACE_TIMEOUTS = 3
LONGEST_SECONDS = 2 * 3600


def enforce_deadlines(client: Any) -> None:
    """boto3 has no public way to choose the class of its connections."""
    pools = client._endpoint.http_session._pool_classes_by_scheme
    pools.update(http=_HTTPPool, https=_HTTPSPool)


class Deadline:
    """Bytes that move put it off, but a fast start does not pay for a trickle later."""

    def __init__(self, grace: float) -> None:
        self._grace = grace
        self.restart()

    def restart(self) -> None:
        now = time.monotonic()
        self._due, self._latest = now + self._grace, now + LONGEST_SECONDS

    def count(self, moved: int) -> None:
        now = time.monotonic()
        self._due = min(self._due + moved / SLOWEST_RATE, now + self._grace, self._latest)
        if now > self._due:
            raise TimeoutError("the request is too slow")


class _Reader(io.RawIOBase):
    def __init__(self, raw: socket.SocketIO, deadline: Deadline) -> None:
        self._raw, self._deadline = raw, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        moved = self._raw.readinto(buffer)
        self._deadline.count(moved or 0)
        return moved

    def fileno(self) -> int:
        return self._raw.fileno()

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Socket:
    def __init__(self, plain: socket.socket, deadline: Deadline) -> None:
        self._plain, self._deadline = plain, deadline

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plain, name)

    def sendall(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            moved = self._plain.send(rest[:16384])  # over TLS, all of it must go in one timeout
            self._deadline.count(moved)
            rest = rest[moved:]

    def makefile(self, _mode: str, buffering: int = -1) -> io.IOBase:
        reader = _Reader(self._plain.makefile("rb", 0), self._deadline)
        return io.BufferedReader(reader) if buffering else reader


class _Connection(AWSHTTPConnection):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._deadline = Deadline(GRACE_TIMEOUTS * options["timeout"])

    def connect(self) -> None:
        super().connect()
        self.sock: Any = _Socket(self.sock, self._deadline)

    def request(self, *arguments: Any, **options: Any) -> Any:
        self._deadline.restart()
        return super().request(*arguments, **options)


class _SecureConnection(_Connection, AWSHTTPSConnection):  # type: ignore[misc]
    pass


class _HTTPPool(AWSHTTPConnectionPool):
    ConnectionCls = _Connection


class _HTTPSPool(AWSHTTPSConnectionPool):
    ConnectionCls = _SecureConnection
