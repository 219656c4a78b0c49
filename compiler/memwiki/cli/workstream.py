"""`memwiki workstream`"""

from typing import TYPE_CHECKING

import click

from memwiki.actions.wording import since
from memwiki.cli._shared import (
    json_option,
    open_workspace,
    print_json,
    print_table,
    project_option,
    say,
)
from memwiki_hooks.text import counted

if TYPE_CHECKING:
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
    from memwiki.actions import workstreams
    from memwiki.workstreams.messages import summary

    with open_workspace(project) as workspace:
        streams = workstreams.listed(workstreams.caught_up(workspace))
    if as_json:
        print_json(list(map(workstreams.workstream_as_json, streams)))
    elif streams:
        print_table(
            [
                (
                    stream.name,
                    stream.last_use.agent,
                    "running" if stream.is_busy else since(stream.last_use.at),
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
    from memwiki.actions.workstreams import event_as_json
    from memwiki.workstreams.shared import FORMAT

    for number, event in _events(project, name):
        print_json({"format": FORMAT, **event_as_json(number, event)})


def _events(project: str | None, name: str, query: str = "", start: int = 1) -> list["Numbered"]:
    from memwiki.actions import workstreams

    with open_workspace(project) as workspace:
        return workstreams.events(workstreams.caught_up(workspace), name, query, start)


def _print(events: list["Numbered"], as_json: bool) -> None:
    from memwiki.actions.workstreams import event_as_json
    from memwiki.workstreams.messages import entry

    if as_json:
        print_json([event_as_json(number, event) for number, event in events])
    else:
        say("\n".join(entry(number, event) for number, event in events) or "No events were found.")
