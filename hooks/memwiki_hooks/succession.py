"""Which session took another's place in one running agent, as after `/clear`.

An agent tells its MCP server the session once, when it starts the server.
"""

from __future__ import annotations

import os

from memwiki_hooks import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Observation

# An agent that switches sessions ends one and starts the next at once.
_SWITCH_SECONDS = 10


def note_boundary(home: str, event: Observation) -> None:
    """Record a session's start or end, to tell later which session replaced which."""
    try:  # noqa: SIM105
        _note(home, event)
    except OSError:
        pass  # the briefing is still worth giving


def _note(home: str, event: Observation) -> None:
    agent, session, source = event["agent"], event["session"], event.get("source")
    if source == "compact":
        return
    last_path = _path(home, agent, f"last-{files.tag(event['place']['root'])}")
    last = files.read_json(last_path, "session", "kind", "at")
    if event["kind"] == "start":
        files.remove(_path(home, agent, session))
        has_just_ended = last.get("kind") == "end" and event["at"] - last["at"] < _SWITCH_SECONDS
        is_switch = source == "clear" or (source in ("resume", "fork") and has_just_ended)
        if is_switch and last.get("session", session) != session:
            files.write_json(_path(home, agent, last["session"]), {"next": session})
    files.write_json(last_path, {"session": session, "kind": event["kind"], "at": event["at"]})


def current_session(home: str, agent: str, session: str) -> str:
    """The session that now runs in the agent in which `session` ran."""
    seen = set()
    while session not in seen:
        seen.add(session)
        session = files.read_json(_path(home, agent, session)).get("next", session)
    return session


def _path(home: str, agent: str, name: str) -> str:
    return os.path.join(home, "cache", "sessions", f"{agent}-{name}.switch.json")
