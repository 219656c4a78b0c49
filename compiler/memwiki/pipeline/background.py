"""The detached compile that a hook starts when no watcher runs.

Without an argument it inherits the background lock. With a folder it inherits a pipe, on which a
starting session waits to hear that its briefing is current.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from memwiki.core import locks
from memwiki.core.config import tolerant_config
from memwiki.core.home import Home
from memwiki.pipeline import stages
from memwiki.pipeline.catch_up import catch_up, fetch
from memwiki.pipeline.ingest import Ingester
from memwiki_hooks import compiler, spool, system
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import Settings

TIME_LIMIT_SECONDS = 300
_FETCH_LIMIT_SECONDS = 10
# No new piece of a model's work starts after this, so that the last can end within the limit.
_MODEL_SECONDS = 60

Step = tuple[str, Callable[[], object]]  # a lock, and the work to do under it


def main(arguments: list[str], time_limit: float = TIME_LIMIT_SECONDS) -> None:
    _end_after(time_limit)
    os.set_inheritable(system.BATON, False)
    home = Home.installed()
    lock: int | None = system.BATON
    if arguments:
        _answer_start(home, arguments[0])
        lock = _take_lock(home) if compiler.may_detach(str(home)) else None
    if lock is not None:
        _drain(home, lock)
        _follow_up(home)


def _end_after(seconds: float) -> threading.Timer:
    """Ends our children too. Every write is atomic, and the next compile carries on."""
    timer = threading.Timer(seconds, system.kill_group, [os.getpid()])
    timer.daemon = True
    timer.start()
    return timer


def _answer_start(home: Home, folder: str) -> None:
    # The session may have stopped waiting, and the work is still worth finishing.
    with suppress(Exception):
        with stages.reported(home, "compile"):
            project = catch_up(home, Sanitizer(Settings(str(home))).stored_place(folder))
        limit = _end_after(_FETCH_LIMIT_SECONDS)
        try:
            fetch(home, project)
        finally:
            limit.cancel()
        os.write(system.BATON, compiler.CAUGHT_UP)
    os.close(system.BATON)


def _take_lock(home: Home) -> int | None:
    return system.try_lock(compiler.lock_path(str(home), compiler.BACKGROUND_LOCK))


def _drain(home: Home, lock: int | None) -> None:
    """A hook that found the lock taken started nothing, so look again after letting go."""
    ingester = Ingester(home)
    while lock is not None:
        tried = set(spool.pending(str(home)))
        try:
            with suppress(Exception), stages.reported(home, "compile"):
                ingester.drain()
        finally:
            os.close(lock)
        late = set(spool.pending(str(home))) - tried
        is_due = any(spool.kind_of(name) in spool.CHECKPOINTS for name in late)
        lock = _take_lock(home) if is_due else None


def _follow_up(home: Home) -> None:
    config = tolerant_config(home)

    steps: list[Step] = [(locks.SITE, stages.LocalWork(home).run)]
    if config.sync.remote:
        steps.insert(0, (locks.SYNC, lambda: stages.sync(home, config)))

    def consult_model() -> None:
        if stages.consult_model(home, config, _MODEL_SECONDS):
            _run_each(home, steps)

    _run_each(home, steps)
    if config.llm.provider:
        _run_each(home, [(locks.LLM, consult_model)])
    if config.vectors.enabled:
        _run_each(home, [(locks.VECTORS, lambda: stages.embed(home, config, _MODEL_SECONDS))])


def _run_each(home: Home, steps: list[Step]) -> None:
    for lock, work in steps:
        with suppress(Exception):  # it has been reported, and the next step may still succeed
            locks.run_or_delegate(home, lock, work)


if __name__ == "__main__":
    main(sys.argv[1:])
