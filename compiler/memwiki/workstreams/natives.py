"""What continuing an agent's own session takes, beyond what its adapter says."""

import glob
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki_hooks import agents
from memwiki_hooks.agents import Agent


@dataclass(frozen=True)
class Native:
    session_file: str  # a pattern below the agent's folder
    headless: tuple[str, ...] = ()  # subcommands, which must come before the session
    choosing: tuple[str, ...] = ("--continue", "-c", "--resume", "-r", "--session-id")
    interactive_flags: tuple[str, ...] = ()


NATIVES = {
    "claude-code": Native("projects/*/{id}.jsonl"),
    # Its shared daemon would run our hooks in the environment of an earlier launch.
    "codex": Native("sessions/*/*/*/*{id}.jsonl*", ("exec", "e"), ("fork",), ("--no-daemon",)),
    "gemini-cli": Native("tmp/*/chats/session-*{id:.8}.json*"),
    "opencode": Native("", ("run",), ("--continue", "-c", "-s")),
    "qwen-code": Native("projects/*/chats/{id}.jsonl"),
    "copilot": Native("session-state/{id}/events.jsonl"),
    "pi": Native("sessions/*/*_{id}.jsonl"),
}


def agent_called(name: str) -> Agent:
    """By its name or by its program's."""
    runnable = [agent for known in NATIVES if (agent := agents.find(known))]
    for agent in runnable:
        if name in (agent.name, agent.program):
            return agent
    choices = ", ".join(agent.program for agent in runnable)
    raise MemwikiError(f"{name!r} is no agent that can run in a workstream. Use one of {choices}.")


def chooses_session(agent: Agent, arguments: Sequence[str]) -> bool:
    choosing = (agent.resume_with, *NATIVES[agent.name].choosing)
    return any(word.partition("=")[0] in choosing for word in arguments)


def command_line(agent: Agent, session: str, arguments: Sequence[str], *, yolo: bool) -> list[str]:
    native, (program, *ours) = NATIVES[agent.name], agent.command_line(session, yolo=yolo)
    for end, word in enumerate(arguments, 1):
        if word in native.headless:
            return [program, *arguments[:end], *ours, *arguments[end:]]
    flags = [flag for flag in native.interactive_flags if flag not in arguments]
    return [program, *flags, *ours, *arguments]


def still_has(agent: Agent, session: str) -> bool:
    """Agents expire sessions, and users delete them."""
    if pattern := NATIVES[agent.name].session_file:
        return bool(glob.glob(pattern.format(id=glob.escape(session)), root_dir=agent.folder()))
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser().absolute()
    address = (data / agent.name / f"{agent.name}.db").as_uri()
    try:
        with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
            return bool(
                database.execute("SELECT 1 FROM session WHERE id = ?", [session]).fetchone()
            )
    except sqlite3.Error:
        return False
