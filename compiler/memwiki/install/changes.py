"""Planning a change to an agent's hooks file, and making it."""

import difflib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki.install.entries import our_hooks, with_hooks, without_hooks
from memwiki.install.launcher import write_launcher
from memwiki_hooks.agents import Agent

BACKUP_SUFFIX = ".before-memwiki"


class HooksFileError(MemwikiError):
    def __init__(self, agent: Agent, cause: object, remedy: str) -> None:
        self.cause, self.remedy = f"{agent.hooks_file()} {cause}", remedy
        super().__init__(f"{self.cause}, so it was left alone. {remedy}")


@dataclass(frozen=True)
class Change:
    """None stands for a file that does not exist."""

    agent: Agent
    before: str | None
    after: str | None

    @property
    def path(self) -> Path:
        return Path(self.agent.hooks_file())

    @property
    def is_needed(self) -> bool:
        return self.before != self.after

    def diff(self) -> str:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        old = os.devnull if self.before is None else str(self.path)
        new = os.devnull if self.after is None else str(self.path)
        return "\n".join(difflib.unified_diff(before, after, old, new, lineterm=""))


def backup_path(agent: Agent) -> Path:
    return Path(agent.hooks_file() + BACKUP_SUFFIX)


def read_hooks_file(agent: Agent) -> str | None:
    """The file's text, known to be well formed."""
    try:
        text = _read(Path(agent.hooks_file()))
        if "\0" in (text or ""):
            raise HooksFileError(agent, "is not UTF-8 text", "Save it as UTF-8.")
        our_hooks(text or "")
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
        raise HooksFileError(agent, cause, "Check the path and its permissions.") from None
    except ValueError as error:
        raise _malformed(agent, error) from None
    return text


def snippet(home: Home, agent: Agent) -> str:
    """What to merge by hand into a file that we cannot edit."""
    return with_hooks("", home, agent)


def plan_install(home: Home, agent: Agent) -> Change:
    before = read_hooks_file(agent)
    try:
        return Change(agent, before, with_hooks(before or "", home, agent))
    except ValueError as error:
        raise _malformed(agent, error) from None


def plan_uninstall(home: Home, agent: Agent) -> Change:
    before = read_hooks_file(agent)
    if before is None or not our_hooks(before):
        return Change(agent, before, before)
    stripped, original = without_hooks(before), _read(backup_path(agent))
    # Only the backup knows of empty lists that were there before us, or that no file was.
    with suppress(ValueError):
        if without_hooks(with_hooks(original or "", home, agent)) == stripped:
            return Change(agent, before, original)
    return Change(agent, before, stripped)


def install(home: Home, change: Change) -> None:
    write_launcher(home)
    if not change.is_needed:
        return
    _check_writable(change)
    original = plan_uninstall(home, change.agent).after
    if original is not None:
        backup = backup_path(change.agent)
        backup.touch(0o600)  # settings may hold API keys
        _write(backup, original)
    _write(change.path, change.after)


def uninstall(change: Change) -> None:
    if not change.is_needed:
        return
    _check_writable(change)
    _write(change.path, change.after)
    backup = backup_path(change.agent)
    if _read(backup) == change.after:
        backup.unlink(missing_ok=True)


def _check_writable(change: Change) -> None:
    if read_hooks_file(change.agent) != change.before:
        raise HooksFileError(change.agent, "has just been changed", "Run the command again.")
    # Replacing a file would get round its being read-only.
    target = change.path.resolve()
    if any(path.exists() and not os.access(path, os.W_OK) for path in (target, target.parent)):
        raise HooksFileError(change.agent, "is read-only", "Make it and its folder writable.")


def _malformed(agent: Agent, error: ValueError) -> HooksFileError:
    return HooksFileError(agent, f"is not valid ({error})", "Correct it and try again.")


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode("utf-8", "surrogateescape")
    except FileNotFoundError:
        return None


def _write(path: Path, text: str | None) -> None:
    target = path.resolve()  # a link into someone's dotfiles stays a link
    if text is None:
        target.unlink()
    else:
        write_atomically(target, text.encode("utf-8", "surrogateescape"))
