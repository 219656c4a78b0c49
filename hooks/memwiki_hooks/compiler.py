"""Reaching the compiler, which a hook does only as a subprocess."""

from __future__ import annotations

import os
import sys

from memwiki_hooks import files, system
from memwiki_hooks.settings import switched_on

WATCHER_LOCK = "watcher"
BACKGROUND_LOCK = "background"
CAUGHT_UP = b"caught up"
# Marks a process whose environment is an agent's, and so must not steer where data goes.
UNATTENDED_VARIABLE = "MEMWIKI_UNATTENDED"


def lock_path(home: str, name: str) -> str:
    folder = os.path.join(home, "state", "locks")
    files.make_folder(folder)
    return os.path.join(folder, name)


def is_held(home: str, name: str) -> bool:
    descriptor = system.try_lock(lock_path(home, name))
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def may_detach(home: str) -> bool:
    return switched_on("MEMWIKI_AUTOCOMPILE", default=True) and not is_held(home, WATCHER_LOCK)


def compile_soon(home: str) -> None:
    """Start a detached compile, unless one is running: that one rechecks the spool."""
    if may_detach(home):
        # The child inherits the lock, so fifty turn ends at once start one process.
        lock = system.try_lock(lock_path(home, BACKGROUND_LOCK))
        if lock is not None:
            _spawn(home, [], lock)
            os.close(lock)


def catch_up(home: str, folder: str, seconds: float) -> bool:
    """Have the briefing of `folder` brought up to date. False if that took too long or failed."""
    read_end, write_end = os.pipe()
    child = _spawn(home, [folder], write_end)
    os.close(write_end)
    finished = system.read_within(read_end, seconds) == CAUGHT_UP
    os.close(read_end)
    if not finished and not switched_on("MEMWIKI_AUTOCOMPILE", default=True):
        system.kill_group(child)
    return finished


def _spawn(home: str, arguments: list[str], descriptor: int) -> int:
    # -E and -P keep the user's repository and PYTHONPATH from supplying our modules.
    command = [sys.executable, "-E", "-P", "-m", "memwiki.pipeline.background", *arguments]
    env = {**os.environ, "MEMWIKI_HOME": home, "MEMWIKI_DISABLE": "1", UNATTENDED_VARIABLE: "1"}
    return system.spawn_detached(command, env, descriptor)
