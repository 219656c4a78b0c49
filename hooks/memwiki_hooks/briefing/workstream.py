"""A session's joining of the workstream for which `memwiki run` started its agent."""

from __future__ import annotations

import os

from memwiki_hooks import files, spool, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Observation, Place

VARIABLE = "MEMWIKI_WORKSTREAM"  # holds its address: "<project's folder>/<name>"
RUN, LOCK = "run.json", "lock"


def state_folder(home: str, address: str = "") -> str:
    """Has the last run, the lock, and a file for each of this machine's sessions."""
    return os.path.join(home, "state", "workstreams", address)


def news_folder(home: str, address: str = "") -> str:
    """Has what a run's sessions are to be told."""
    return os.path.join(home, "cache", "workstreams", address)


def anchors(place: Place) -> list[str]:
    """One of them outlasts a move to another worktree, or a `git init`."""
    return list(filter(None, [place["root"], place["git_dir"]]))


def join(home: str, start: Observation) -> tuple[str, list[str]]:
    """What the session is to be told, and the keys of the workstream's sessions."""
    address = os.environ[VARIABLE]
    folder = state_folder(home, address)
    run = files.read_json(os.path.join(folder, RUN), "agent", "session", "folder", "anchors")
    # The variable also reaches agents that this one starts, and daemons that outlive it.
    is_near = not set(run.get("anchors", [])).isdisjoint(anchors(start["place"]))
    is_launched = is_near and run["agent"] == start["agent"]
    if not (is_launched and system.is_claimed(os.path.join(folder, LOCK))):
        return "", []
    news = files.read_json(os.path.join(news_folder(home, address), RUN))
    is_compacted = start.get("source") == "compact"
    is_resumed = start["session"] == run["session"] and not is_compacted
    if not is_compacted:
        member = {
            "session": start["session"],
            "folder": run["folder"],
            "at": start["at"],
            "known": news.get("known", []) if is_resumed else [],
            "offered": news.get("offered", []),
        }
        key = spool.session_key(start["agent"], start["session"])
        try:  # noqa: SIM105
            files.write_json(os.path.join(folder, f"{key}.json"), member)
        except OSError:
            pass  # the briefing is still worth giving
    # The news dates from the launch. A session that was cleared since has only its handoff.
    joined = [name.removesuffix(".json") for name in files.names_in(folder)]
    return news.get("unseen" if is_resumed else "whole", ""), [*news.get("sessions", []), *joined]
