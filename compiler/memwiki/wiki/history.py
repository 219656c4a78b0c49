"""The wiki's git repository. It works the same whatever the user's own git configuration says."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memwiki.core import locks
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki_hooks import files
from memwiki_hooks.text import counted

# Commits are batched. A page that is about to be replaced is committed first regardless.
BATCH_SECONDS = 300
_LOCK = "history"
_ABANDONED_LOCK_SECONDS = 5
_SETTINGS = {
    "user.name": "memwiki",
    "user.email": "memwiki@localhost",
    "commit.gpgSign": "false",
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "core.autocrlf": "false",
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "gc.autoDetach": "false",
    "safe.directory": "*",
}
# Derived pages quote the others, so history and its purging are simpler without them.
_IGNORED = """\
.*
/index.md
/global/index.md
/projects/*/index.md
/projects/*/handoffs/latest.md
/projects/*/log/[0-9][0-9][0-9][0-9]-[0-9][0-9].md
"""


class Revision(NamedTuple):
    commit: str
    at: float
    subject: str
    changes: list[tuple[str, str]]  # git's status letter and the path


def commit(home: Home) -> None:
    with repository(home):
        # A file that vanishes while git reads the folder is picked up next time.
        git(home, "add", "--all", "--ignore-errors", check=False)
        if _commit_staged(home):
            _stamp(home).touch()


def commit_if_due(home: Home) -> bool:
    """Commit every change, unless that was done lately. True if it was due."""
    is_due = abs(time.time() - files.modified_ns(str(_stamp(home))) / 1e9) >= BATCH_SECONDS
    if is_due:
        commit(home)
    return is_due


def keep_version(home: Home, path: str) -> None:
    """Make sure that a page's present text can be restored."""
    if (home.wiki / path).is_file():
        with repository(home):
            git(home, "add", "--force", "--", path)
            _commit_staged(home)


def log(home: Home, paths: list[str], limit: int) -> list[Revision]:
    """The commits that changed these files or folders, newest first."""
    commit(home)
    if not git(home, "rev-parse", "--quiet", "--verify", "HEAD", check=False):
        return []
    options = ("--name-status", "--no-renames", "--format=%x00%h %ct %s", f"--max-count={limit}")
    revisions = []
    for entry in (
        git(home, "log", *options, "--", *paths).decode("utf-8", "replace").split("\0")[1:]
    ):
        heading, *lines = filter(None, entry.split("\n"))
        name, at, subject = heading.split(" ", 2)
        revisions.append(Revision(name, int(at), subject, [(line[0], line[2:]) for line in lines]))
    return revisions


def content_at(home: Home, revision: str, path: str) -> bytes | None:
    return (
        git(home, "cat-file", "blob", "--end-of-options", f"{revision}:{path}", check=False) or None
    )


@contextmanager
def repository(home: Home) -> Iterator[Path]:
    """Exclusive use of the repository, which is made or mended first if need be."""
    if not shutil.which("git"):
        raise MemwikiError("The wiki's history needs git, which is not on the PATH. Install it.")
    folder = home.wiki / ".git"
    with locks.holding(home, _LOCK):
        if not (folder / "info" / "exclude").exists():
            home.create()
            git(home, "init", "--quiet", "--template=", "--initial-branch=main")
            files.make_folder(str(folder / "info"))
            (folder / "info" / "attributes").write_text("* -text -filter -ident\n", "utf-8")
            (folder / "info" / "exclude").write_text(_IGNORED, "utf-8")
        _mend(home, folder)
        # A git that was killed leaves its lock behind.
        for lock in (*folder.glob("*.lock"), *folder.glob("refs/heads/*.lock")):
            time.sleep(max(0, _ABANDONED_LOCK_SECONDS - abs(time.time() - lock.stat().st_mtime)))
            lock.unlink(missing_ok=True)
        yield folder


def git(home: Home, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_DIR": str(home.wiki / ".git"),
        "GIT_WORK_TREE": str(home.wiki),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
    }
    settings = [part for key, value in _SETTINGS.items() for part in ("-c", f"{key}={value}")]
    command = ["git", *settings, *arguments]
    done = subprocess.run(
        command, cwd=home.wiki, env=env, input=stdin, capture_output=True, check=False
    )
    if check and done.returncode:
        cause = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
        raise MemwikiError(
            f"git {arguments[0]} failed in {home.wiki}: {cause}. If its .git folder is damaged, "
            "move that away and a new history starts."
        )
    return done.stdout


def _mend(home: Home, folder: Path) -> None:
    """A power cut can leave these two files empty. Neither holds any history."""
    if not (files.read_regular(str(folder / "HEAD"), 100) or b"").strip(b"\0 \n"):
        (folder / "HEAD").write_text("ref: refs/heads/main\n", "utf-8")
    if files.read_regular(str(folder / "index"), 4) not in (None, b"DIRC"):
        (folder / "index").unlink()
        git(home, "read-tree", "HEAD", check=False)


def _stamp(home: Home) -> Path:
    return home.state / "last-commit"


def _commit_staged(home: Home) -> bool:
    staged = git(home, "diff", "--cached", "--name-only", "--no-renames", "-z").count(b"\0")
    if staged:
        # No title or path: a purge would have to find it in the message.
        message = f"Record changes to {counted(staged, 'file')}"
        git(home, "commit", "--quiet", "--no-verify", "--message", message)
    return bool(staged)
