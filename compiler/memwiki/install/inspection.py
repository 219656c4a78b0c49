"""Which agents this machine has, and whether our hooks will run in them. Changes nothing."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memwiki.core.home import Home
from memwiki.install.changes import HooksFileError, read_hooks_file
from memwiki.install.entries import Hook, our_hooks
from memwiki.install.launcher import hook_command, known_agents, launcher_path, launcher_works
from memwiki.install.obstacles import Fault, obstacles
from memwiki_hooks.agents import Agent


@dataclass(frozen=True)
class AgentState:
    name: str
    title: str
    present: bool
    installed: bool
    faults: list[Fault]  # hooks that were never installed are no fault


def inspect_agents(home: Home, *, quick: bool = False) -> list[AgentState]:
    """`quick` leaves out the trial run of the launcher, which finds a deleted interpreter."""
    return [inspect_agent(home, agent, quick=quick) for agent in known_agents()]


def inspect_agent(home: Home, agent: Agent, *, quick: bool = False) -> AgentState:
    try:
        text = read_hooks_file(agent) or ""
    except HooksFileError as error:
        return AgentState(agent.name, agent.title, True, False, [(error.cause, error.remedy)])
    hooks, faults = our_hooks(text), []
    if hooks:
        remedy = f"Run `memwiki install-hooks --agent {agent.name} --apply`."
        faults = [(cause, remedy) for cause in _defects(home, agent, hooks, quick=quick)]
        faults += obstacles(agent, text)
    return AgentState(agent.name, agent.title, is_present(agent), bool(hooks), faults)


def is_present(agent: Agent) -> bool:
    return bool(shutil.which(agent.program)) or Path(agent.hooks_file()).parent.is_dir()


def _defects(home: Home, agent: Agent, hooks: list[Hook], *, quick: bool) -> Iterator[str]:
    """What installing again would mend."""
    hooked = {hook.event for hook in hooks}
    if missing := [event for event in agent.events if event not in hooked]:
        yield f"There is no hook for {', '.join(missing)}"
    launcher = launcher_path(home)
    if any(hook.command != hook_command(home, agent.name, hook.event) for hook in hooks):
        yield f"The hooks belong to a data folder other than {home}"
    elif not os.access(launcher, os.X_OK):
        yield f"The launcher {launcher} is gone or cannot be run"
    elif not quick and not launcher_works(home):
        yield f"The Python interpreter or the package that {launcher} starts is gone"
