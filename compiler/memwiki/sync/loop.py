"""The watcher's sync: at once after a local change, and ever more rarely while all is quiet."""

import random
import threading
import time
from collections.abc import Callable

from memwiki.core.config import SyncConfig
from memwiki.core.errors import explain
from memwiki.core.home import Home
from memwiki.core.locks import SYNC, BusyError, holding
from memwiki.sync.connect import connect
from memwiki.sync.exchange import AfterPull, exchange
from memwiki.sync.store import Store
from memwiki_hooks import health

SHORTEST_PAUSE = 5.0
LONGEST_PAUSE = 60.0
_GROWTH = 1.5
_GLANCE_SECONDS = 0.25


class SyncLoop:
    def __init__(self, home: Home, config: SyncConfig, after_pull: AfterPull | None) -> None:
        self._home, self._config, self._after_pull = home, config, after_pull
        self._woken = threading.Event()
        self._store: Store | None = None
        self._expect_edits = True

    def wake(self) -> None:
        """Something changed in the wiki. Any thread may call this."""
        self._woken.set()

    def run(self, stop: threading.Event, is_outdated: Callable[[], bool] = bool) -> None:
        """Sync until `stop` is set, or the settings that it was made with are outdated."""

        def is_stopped() -> bool:
            return stop.is_set() or is_outdated()

        pause = SHORTEST_PAUSE
        while not is_stopped():
            if self._woken.is_set():
                self._woken.clear()
                self._expect_edits = True
            is_lively = self._exchange(is_stopped)
            pause = SHORTEST_PAUSE if is_lively else min(pause * _GROWTH, LONGEST_PAUSE)
            self._wait(pause * random.uniform(0.8, 1), stop)

    def _exchange(self, is_stopped: Callable[[], bool]) -> bool:
        """True if something happened, so that more may well follow."""

        def stop_if_told(*_: object) -> None:
            if is_stopped():
                raise _Stopped

        try:
            with holding(self._home, SYNC, timeout=_GLANCE_SECONDS):
                self._store = self._store or connect(self._config)
                report = exchange(
                    self._home,
                    self._config,
                    self._after_pull,
                    expect_edits=self._expect_edits,
                    progress=stop_if_told,
                    store=self._store,
                )
        except BusyError:
            self.wake()  # the holder may have read the wiki before our change
        except _Stopped:
            pass
        except Exception as error:  # the watcher outlives any fault, and `doctor` shows it
            health.report(str(self._home), "sync", explain(error))
            self._store = None  # credentials may be renewed by the next attempt
        else:
            self._expect_edits = bool(report.warnings)  # or they would seem to have healed
            return bool(report.pulled or report.pushed)
        return False

    def _wait(self, seconds: float, stop: threading.Event) -> None:
        # By the wall clock, which unlike the monotonic one runs on while a laptop sleeps.
        start = time.time()
        while 0 <= time.time() - start < seconds and not stop.is_set():
            if self._woken.wait(min(seconds, _GLANCE_SECONDS)):
                return


class _Stopped(BaseException):
    """Ends a long transfer, as a kill would: the next exchange goes on from there."""
