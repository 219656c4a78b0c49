"""Claiming a workstream, choosing the session to resume, and writing what its hooks need."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass

from memwiki.core.errors import MemwikiError
from memwiki.workstreams.messages import news
from memwiki.workstreams.streams import Workstream
from memwiki_hooks import files, system
from memwiki_hooks.agents import Agent
from memwiki_hooks.briefing.workstream import LOCK, RUN, VARIABLE, anchors, news_folder
from memwiki_hooks.observation import Json, Place


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str]
    notice: str

    def start(self) -> None:
        """Replace this process with the agent. Returns only by raising."""
        try:
            system.become(self.command, self.env)
        except OSError as error:
            raise MemwikiError(
                f"`{self.command[0]}` cannot be started ({error.strerror}). "
                "Check that it runs by itself, or reinstall it."
            ) from None


def prepare(
    stream: Workstream,
    place: Place,
    agent: Agent,
    arguments: Sequence[str],
    *,
    fresh: bool,
    yolo: bool,
) -> Launch:
    """Claim the workstream and build the agent's command. The claim passes on to the agent."""
    _claim(stream)
    if agent.is_told_its_session(arguments):
        key, how = "", "takes the session that you chose"
    else:
        key, how = ("", "starts a new session") if fresh else _session_to_resume(stream, agent)
    session = stream.members[key]["session"] if key else ""
    known = _known_to(stream, key, agent) if key else set()
    news_file = os.path.join(news_folder(str(stream.home), stream.address), RUN)
    files.write_json(news_file, _news_for_hooks(stream, known))
    run = {
        "agent": agent.name,
        "session": session,
        "folder": os.getcwd(),
        "anchors": anchors(place),
        "process": os.getpid(),
        "at": time.time(),
    }
    files.write_json(str(stream.folder / RUN), run)
    program, *words = agent.command_line(session, arguments, yolo=yolo)
    command = [program, *agent.workstream_flags(arguments), *words]
    notice = f"memwiki: workstream {stream.name}. {agent.title} {how}."
    return Launch(command, {**os.environ, VARIABLE: stream.address}, notice)


def _news_for_hooks(stream: Workstream, known: set[str]) -> Json:
    """Only the hook will know whether the agent has resumed, so it gets the news for both cases."""
    return {
        "whole": news(stream.name, stream.events),
        "unseen": news(stream.name, stream.events, known),
        "known": sorted(known),
        "offered": [event.id for event in stream.events],
        "sessions": sorted({event.session for event in stream.events}),
    }


def _claim(stream: Workstream) -> None:
    files.make_folder(str(stream.folder))
    if not system.claim(str(stream.folder / LOCK)):
        run = files.read_json(str(stream.folder / RUN), "agent", "process")
        holder = f"{run['agent']} (process {run['process']})" if run else "another run"
        raise MemwikiError(
            f"Workstream {stream.name} is in use by {holder}. "
            "Quit that, or start another with --workstream NAME."
        )


def _session_to_resume(stream: Workstream, agent: Agent) -> tuple[str, str]:
    """The key of its last session in this folder, if that can go on; and words for the user."""
    members, folder = stream.members, os.getcwd()
    own = [
        event.session
        for event in stream.events
        if event.agent == agent.name and event.session in members
    ]
    if not own:
        return "", "starts a new session"
    here = [key for key in own if members[key]["folder"] == folder]  # agents file them by folder
    if not here:
        elsewhere = members[own[-1]]["folder"]
        return "", f"starts a new session, because its last one belongs to {elsewhere}"
    if not agent.still_has(members[here[-1]]["session"]):
        return "", "starts a new session, because it no longer has its last one"
    return here[-1], "resumes its session"


def _known_to(stream: Workstream, key: str, agent: Agent) -> set[str]:
    """The ids of the events that a resumed session need not be told of."""
    member, own = stream.members[key], [event for event in stream.events if event.session == key]
    known = {event.id for event in own}
    if agent.keeps_briefing_on_resume:
        known.update(member["known"])
        # A briefing reaches the model only with a prompt, and the user may have quit before one.
        if any(event.kind == "prompt" and event.at >= member["at"] for event in own):
            known.update(member["offered"])
    return known
