"""Asking git itself, for what its files do not tell cheaply."""

from __future__ import annotations

import os
import subprocess


def git(folder: str, *arguments: str, seconds: float = 0.5) -> str | None:
    """The output of a read-only git command, or None if it fails or takes too long."""
    output = git_bytes(folder, *arguments, seconds=seconds)
    return None if output is None else output.decode("utf-8", "replace").strip()


def git_bytes(folder: str, *arguments: str, seconds: float) -> bytes | None:
    # The agent's own GIT_DIR and the like would point at another repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_LITERAL_PATHSPECS": "1"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env,
            timeout=seconds,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return done.stdout
