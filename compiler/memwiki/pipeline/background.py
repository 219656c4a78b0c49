"""The detached compile that a hook starts when no watcher runs.

Without an argument it inherits the background lock. With a folder it inherits a pipe, on which a
starting session waits to hear that its briefing is current.
"""

import os
import sys
import threading
from contextlib import suppress

from memwiki.core.home import Home
from memwiki.core.locks import FETCH, INGEST, LLM, SITE, SYNC, VECTORS
from memwiki.pipeline.stages import Pass, run
from memwiki_hooks import compiler, spool, system
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import Settings

TIME_LIMIT_SECONDS = 300
_FETCH_LIMIT_SECONDS = 10
# No new piece of a model's work starts after this, so that the last can end within the limit.
_MODEL_SECONDS = 60


def main(arguments: list[str], time_limit: float = TIME_LIMIT_SECONDS) -> None:
    _kill_self_after(time_limit)
    os.set_inheritable(system.INHERITED_DESCRIPTOR, False)
    home = Home.installed()
    lock: int | None = system.INHERITED_DESCRIPTOR
    if arguments:
        _answer_start(home, arguments[0])
        lock = _take_lock(home) if compiler.may_detach(str(home)) else None
    if lock is not None:
        _drain(home, lock)
        run(Pass(home, model_seconds=_MODEL_SECONDS), SYNC, SITE, LLM, VECTORS, wait=False)


def _kill_self_after(seconds: float) -> threading.Timer:
    """Kill this process and its children. Writes are atomic, so the next compile carries on."""
    timer = threading.Timer(seconds, system.kill_group, [os.getpid()])
    timer.daemon = True
    timer.start()
    return timer


def _answer_start(home: Home, folder: str) -> None:
    # The session may have stopped waiting, and the work is still worth finishing.
    with suppress(Exception):
        place = Sanitizer(Settings(str(home))).stored_place(folder)
        job = Pass(home, place=place)
        run(job, INGEST).raise_first_error()
        limit = _kill_self_after(_FETCH_LIMIT_SECONDS)
        fetched = run(job, FETCH)
        limit.cancel()
        fetched.raise_first_error()
        os.write(system.INHERITED_DESCRIPTOR, compiler.CAUGHT_UP)
    os.close(system.INHERITED_DESCRIPTOR)


def _take_lock(home: Home) -> int | None:
    return system.try_lock(compiler.lock_path(str(home), compiler.BACKGROUND_LOCK))


def _drain(home: Home, lock: int | None) -> None:
    """Take in the spool, and check it again after unlocking: a hook may have met the lock."""
    job = Pass(home)
    while lock is not None:
        tried = set(spool.pending(str(home)))
        run(job, INGEST)
        os.close(lock)
        late = set(spool.pending(str(home))) - tried
        is_due = any(spool.kind_of(name) in spool.CHECKPOINTS for name in late)
        lock = _take_lock(home) if is_due else None


if __name__ == "__main__":
    main(sys.argv[1:])
