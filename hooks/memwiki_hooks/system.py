"""Everything that depends on the operating system. A Windows port replaces this module."""

from __future__ import annotations

import os
import sys

# The descriptor that a detached compile inherits, and closes once its urgent work is done.
BATON = 3


def data_folder() -> str:
    chosen = os.environ.get("MEMWIKI_HOME")
    if chosen:
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(base, "memwiki")


def host_name() -> str:
    return os.uname().nodename.partition(".")[0]


def try_lock(path: str) -> int | None:
    """Return a descriptor that holds the lock until it is closed or its process dies."""
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def claim(path: str) -> bool:
    """Lock until this process ends. The lock survives `become`, and no child inherits it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        os.lockf(descriptor, os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return False
    os.set_inheritable(descriptor, True)
    return True


def is_claimed(path: str) -> bool:
    """Whether another process has claimed it. The claimant must not ask: that would release it."""
    try:
        with open(path, "rb") as file:
            os.lockf(file.fileno(), os.F_TEST, 0)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return False


def become(command: list[str], env: dict[str, str]) -> None:
    """Turn into another program, which so gets our terminal, signals and exit status."""
    import signal

    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(command[0], command, env)


def spawn_detached(command: list[str], env: dict[str, str], baton: int) -> int:
    """Start a process in its own session, holding none of the agent's streams."""
    # Copying a descriptor onto itself would leave it marked close-on-exec.
    spare = os.dup(baton)
    actions = [
        (os.POSIX_SPAWN_DUP2, spare if baton == BATON else baton, BATON),
        *((os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)),
    ]
    try:
        return os.posix_spawn(command[0], command, env, file_actions=actions, setsid=True)
    finally:
        os.close(spare)


def read_within(descriptor: int, seconds: float) -> bytes:
    import select

    ready, _, _ = select.select([descriptor], [], [], max(seconds, 0))
    return os.read(descriptor, 64) if ready else b""


def kill_group(leader: int) -> None:
    """End a process that `spawn_detached` started, with all of its children."""
    import signal

    try:  # noqa: SIM105
        os.killpg(leader, signal.SIGKILL)
    except ProcessLookupError:
        pass
