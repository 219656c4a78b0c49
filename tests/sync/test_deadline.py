"""A server that is never silent for long, but never finishes either."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memwiki.core.errors import MemwikiError
from memwiki.core.settings import SyncConfig
from memwiki.sync.stores import deadline
from memwiki.sync.stores.connect import Patience, connect
from memwiki.sync.stores.store import in_parallel

TIMEOUT = 0.2
HEADERS = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n"


class _Slow(BaseHTTPRequestHandler):
    def do_GET(self):
        start, piece, count = self.server.answer
        with suppress(OSError):
            self.wfile.write(start)
            for _ in range(count):
                time.sleep(0.02)
                self.wfile.write(piece)
            self.server.has_finished = True

    do_PUT = do_DELETE = do_GET


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Slow) as server:
        server.has_finished = False
        config = SyncConfig("s3://team/memwiki", f"http://127.0.0.1:{server.server_port}")
        server.connect = lambda timeout=TIMEOUT: connect(config, Patience(timeout))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("start", "ask"),
    [
        (b"HTTP/1.1 200 OK\r\nX: ", lambda store: store.delete("a")),
        (b"HTTP/1.1 100 Continue\r\nX: ", lambda store: store.put("a", b"text")),
        (HEADERS % 10**6, lambda store: store.list("heads")),
        (HEADERS % 10**7 + b" " * 10**6, lambda store: store.get("a", 10**8)),
        (
            HEADERS % 10**6,
            lambda store: list(in_parallel(lambda key: store.get(key, 10**8), "abc")),
        ),
    ],
    ids=["headers", "upload", "listing", "download after a fast start", "pool"],
)
def test_a_trickle_is_given_up(server, start, ask):
    server.answer = start, b" ", 500
    with pytest.raises(MemwikiError, match="Check the network"):
        ask(server.connect())
    assert not server.has_finished
    assert not [thread for thread in threading.enumerate() if "ThreadPool" in thread.name]


def test_a_large_object_may_take_longer_than_the_grace(server, monkeypatch):
    monkeypatch.setattr(deadline, "GRACE_TIMEOUTS", 0.5)
    server.answer = HEADERS % 80_000, b"x" * 1000, 80
    assert server.connect(2).get("a", 10**6) == b"x" * 80_000


def test_a_listing_that_never_ends_is_refused(server):
    page = b"<R><Name>team</Name><NextContinuationToken>1</NextContinuationToken></R>"
    server.answer = HEADERS % len(page) + page, b"", 0
    with pytest.raises(MemwikiError, match="same page again"):
        server.connect(10).list("heads")
