"""Log files of bounded size. The error log is meant to be attached to a bug report."""

from __future__ import annotations

import os
import time

from memwiki_hooks import files

LARGEST_FILE = 1_000_000


def error_log(home: str) -> str:
    return os.path.join(home, "state", "logs", "errors.log")


def log_error(home: str, message: str, error: BaseException | None = None) -> None:
    """Append a line and the traceback. `message` must be redacted."""
    lines = [f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {message}\n"]
    for _ in range(5):
        if error is not None:
            from traceback import format_tb

            # Without the exception's own text, which may quote input that was never redacted.
            lines += [f"Traceback of {type(error).__name__}:\n", *format_tb(error.__traceback__)]
            error = error.__cause__ or error.__context__
    try:
        files.make_folder(os.path.dirname(path := error_log(home)))
        rotate(path)
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write("".join(lines))
    except OSError:
        pass  # the disk is full or read-only


def rotate(path: str) -> None:
    """Move a full log's lines to `<path>.1`. The file stays, because others may have it open."""
    if os.path.isfile(path) and os.path.getsize(path) > LARGEST_FILE:
        import shutil

        shutil.copy(path, f"{path}.1")
        os.truncate(path, 0)
