"""Listing a project's workstreams and reading their events."""

from dataclasses import replace
from typing import Any

from memwiki.actions.workspace import Workspace
from memwiki.core.times import iso
from memwiki.wiki.projects import Projects
from memwiki.workstreams import messages, streams
from memwiki.workstreams.events import Event


def caught_up(workspace: Workspace) -> Workspace:
    """The workspace with its backlog taken in. A first commit may have added a project folder."""
    from memwiki.pipeline.refresh import brief_place

    workspace.take_in_backlog()
    if workspace.place is None:
        return workspace
    project = brief_place(workspace.home, workspace.place)
    return replace(workspace, project=project, projects=Projects(workspace.home))


def listed(workspace: Workspace) -> list[streams.Workstream]:
    return streams.all_workstreams(workspace.home, workspace.scopes)


def events(workspace: Workspace, name: str, query: str, start: int) -> list[messages.Numbered]:
    """The matching events of the named workstream, or else of the latest, from number `start`."""
    stream = streams.find(workspace.home, workspace.scopes, name)
    return messages.select(stream.events, query, start)


def workstream_as_json(stream: streams.Workstream) -> dict[str, Any]:
    return {
        "name": stream.name,
        "agent": stream.last_use.agent,
        "used": iso(stream.last_use.at),
        "events": len(stream.events),
        "busy": stream.is_busy,
    }


def event_as_json(number: int, event: Event) -> dict[str, Any]:
    return {"number": number, **event._asdict(), "at": iso(event.at)}
