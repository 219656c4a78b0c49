"""`memwiki workstream`"""

from typing import TYPE_CHECKING, Any

import click

from memwiki.cli import _shared
from memwiki.cli._shared import json_option, print_json, project_option, say
from memwiki.core.times import iso
from memwiki_hooks.text import counted

if TYPE_CHECKING:
    from memwiki.actions.workspace import Workspace
    from memwiki.workstreams.messages import Numbered

name_argument = click.argument("name", default="")


@click.group()
def command() -> None:
    """List, show, search and export what happened in workstreams."""


@command.command("list")
@project_option
@json_option
def list_(project: str | None, as_json: bool) -> None:
    """The project's workstreams, the latest first."""
    from memwiki.workstreams.messages import summary
    from memwiki.workstreams.streams import all_workstreams

    with _shared.open_workspace(project) as workspace:
        streams = all_workstreams(workspace.home, current_scopes(workspace))
    if as_json:
        rows = [
            {
                "name": stream.name,
                "agent": stream.last_use.agent,
                "used": iso(stream.last_use.at),
                "events": len(stream.events),
                "busy": stream.is_busy,
            }
            for stream in streams
        ]
        print_json(rows)
    elif streams:
        _shared.print_table(
            [
                (
                    stream.name,
                    stream.last_use.agent,
                    "running" if stream.is_busy else _shared.since(stream.last_use.at),
                    counted(len(stream.events), "event"),
                    summary(stream.events),
                )
                for stream in streams
            ]
        )
    else:
        say("There is no workstream here yet. Start one with `memwiki run claude`.")


@command.command()
@name_argument
@click.option("--start", default=1, metavar="N", help="Begin with this event.")
@project_option
@json_option
def show(name: str, start: int, project: str | None, as_json: bool) -> None:
    """The events of a workstream, by default the latest."""
    _print(_events(project, name, start=start), as_json)


@command.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--workstream", "name", default="", metavar="NAME", help="Not in the latest one.")
@project_option
@json_option
def search(query: tuple[str, ...], name: str, project: str | None, as_json: bool) -> None:
    """The events that have all of these words."""
    _print(_events(project, name, " ".join(query)), as_json)


@command.command()
@name_argument
@project_option
def export(name: str, project: str | None) -> None:
    """Print a whole workstream as JSON, one event a line."""
    from memwiki.workstreams.shared import FORMAT

    for numbered in _events(project, name):
        print_json({"format": FORMAT, **_fields(numbered)})


def current_scopes(workspace: "Workspace") -> list[str]:
    """The project's folders, with all that waits taken in. A first commit may have added one."""
    from memwiki.pipeline.refresh import brief_place
    from memwiki.wiki.projects import Projects

    workspace.take_in_backlog()
    if workspace.place is None:
        return workspace.scopes
    project = brief_place(workspace.home, workspace.place)
    return Projects(workspace.home).scopes(project)


def _events(project: str | None, name: str, query: str = "", start: int = 1) -> list["Numbered"]:
    from memwiki.workstreams.messages import select
    from memwiki.workstreams.streams import find

    with _shared.open_workspace(project) as workspace:
        return select(find(workspace.home, current_scopes(workspace), name).events, query, start)


def _fields(numbered: "Numbered") -> dict[str, Any]:
    number, event = numbered
    return {"number": number, **event._asdict(), "at": iso(event.at)}


def _print(events: list["Numbered"], as_json: bool) -> None:
    from memwiki.workstreams.messages import entry

    if as_json:
        print_json(list(map(_fields, events)))
    else:
        say("\n".join(entry(*it) for it in events) or "No events were found.")
