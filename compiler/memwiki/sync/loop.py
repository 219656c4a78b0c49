"""When the watcher syncs: at once after a local change, and ever more rarely while all is quiet."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from memwiki.sync.report import SyncReport

SHORTEST_PAUSE = 5.0
LONGEST_PAUSE = 60.0
_GROWTH = 1.5
_GLANCE_SECONDS = 0.25


class SyncLoop:
    def __init__(self, exchange: Callable[..., SyncReport | None]) -> None:
        """`exchange` takes `expect_edits` and `progress`, and returns None after a failure."""
        self._exchange = exchange
        self._woken = threading.Event()

    def wake(self) -> None:
        """Something changed in the wiki. Any thread may call this."""
        self._woken.set()

    def run(self, stop: threading.Event, is_outdated: Callable[[], bool] = bool) -> None:
        """Sync until `stop` is set, or the settings that it was made with are outdated."""

        def stop_if_told(*_: object) -> None:
            if stop.is_set() or is_outdated():
                raise _Stopped

        pause, expect_edits = SHORTEST_PAUSE, True
        with suppress(_Stopped):
            while True:
                stop_if_told()
                if self._woken.is_set():
                    self._woken.clear()
                    expect_edits = True
                report = self._exchange(expect_edits=expect_edits, progress=stop_if_told)
                if report:
                    expect_edits = bool(report.warnings)  # or they would seem to have healed
                is_lively = report and (report.pulled or report.pushed)
                pause = SHORTEST_PAUSE if is_lively else min(pause * _GROWTH, LONGEST_PAUSE)
                self._wait(pause * random.uniform(0.8, 1), stop)

    def _wait(self, seconds: float, stop: threading.Event) -> None:
        # By the wall clock, which unlike the monotonic one runs on while a laptop sleeps.
        start = time.time()
        while 0 <= time.time() - start < seconds and not stop.is_set():
            if self._woken.wait(min(seconds, _GLANCE_SECONDS)):
                return


class _Stopped(BaseException):
    """Ends a long transfer, as a kill would: the next exchange goes on from there."""
