"""Whether our hooks and our MCP server are installed and will run. Changes nothing."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memwiki.install.changes import SettingsFileError, reading
from memwiki.install.integrations import HOOKS, Integration
from memwiki.install.launcher import launcher_works
from memwiki.install.obstacles import Fault, obstacles
from memwiki_hooks.agents import Agent
from memwiki_hooks.sanitize import Sanitizer, absolute
from memwiki_hooks.settings import switched_on


@dataclass(frozen=True)
class State:
    installed: bool
    faults: list[Fault]  # never having been installed is no fault


def inspect(integration: Integration, works: Callable[[Path], bool] = launcher_works) -> State:
    """`works` is the trial run of a launcher, which finds a deleted interpreter."""
    client, first = integration.client, integration.parts[0]
    try:
        with reading(first.path) as text:
            if not first.is_in(text or ""):
                return State(False, [])
        remedy = f"Run `{integration.command}`."
        faults = [(cause, remedy) for cause in _defects(integration, works)]
    except SettingsFileError as error:
        return State(False, [(error.cause, error.remedy)])
    if integration.kind == HOOKS and isinstance(client, Agent):
        faults += obstacles(client, text or "")
    return State(True, faults)


def reasons_for_silence(sanitize: Sanitizer) -> Iterator[Fault]:
    """The user's own choices that keep any agent started from here from being recorded."""
    if switched_on("MEMWIKI_DISABLE", default=False):
        yield "MEMWIKI_DISABLE is set, so nothing is recorded", "Unset it to record and be briefed."
    if sanitize.excludes(absolute(os.getcwd(), "")):
        yield (
            "This folder is excluded, so nothing is recorded in it",
            "To record it, change the .memwiki.toml above it, or [capture] exclude in config.toml.",
        )


def _defects(integration: Integration, works: Callable[[Path], bool]) -> Iterator[str]:
    """What installing again would mend."""
    launcher = integration.launcher
    for part in integration.parts:
        with reading(part.path) as text:
            # Someone who has taken the approval out wants to be asked.
            if text and part.is_in(text) and part.added_to(text) != text:
                yield f"Our entry in {part.path} is incomplete, or is for another data folder"
                return
    if not os.access(launcher, os.X_OK):
        yield f"The launcher {launcher} is gone or cannot be run"
    elif not works(launcher):
        yield f"The Python interpreter or the package that {launcher} starts is gone"
