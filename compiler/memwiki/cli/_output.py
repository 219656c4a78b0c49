"""Printing for a process that runs for days, and must not wait for whoever reads its output."""

import os
import queue
import sys
import threading
from contextlib import suppress

from memwiki_hooks.text import clean

_MOST_WAITING = 200


class Output:
    """Writes lines to standard output from a thread, and drops those that nobody makes room for."""

    def __init__(self) -> None:
        self._lines: queue.Queue[str] = queue.Queue(_MOST_WAITING)
        threading.Thread(target=self._write_lines, daemon=True).start()

    def say(self, line: str) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def flush(self, seconds: float = 1) -> None:
        waiting = threading.Thread(target=self._lines.join, daemon=True)
        waiting.start()
        waiting.join(seconds)

    def _write_lines(self) -> None:
        while True:
            line = f"{clean(self._lines.get())}\n".encode(sys.stdout.encoding, "backslashreplace")
            # Past the buffer of `sys.stdout`, whose lock a stuck write would hold at exit.
            with suppress(OSError):
                os.write(1, line)
            self._lines.task_done()
