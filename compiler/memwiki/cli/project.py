"""`memwiki project` and its subcommands."""

from typing import Any

import click

from memwiki.cli._shared import (
    json_option,
    open_workspace,
    print_json,
    print_table,
    project_option,
    say,
)
from memwiki.core.errors import MemwikiError
from memwiki_hooks.text import one_line


@click.group()
def command() -> None:
    """List, rename and join projects."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the projects. A star marks the current folder's."""
    with open_workspace(None) as workspace:
        workspace.take_in_backlog(everywhere=True)
        projects = workspace.projects
        rows: list[dict[str, Any]] = [
            {
                "id": project.id,
                "name": project.name,
                "dir": str(workspace.home.wiki / project.scope),
                "folder": project.folder,
                "identity": project.identity,
                "same_as": [it.folder for it in projects.family(project) if it != project],
                "current": project.scope in workspace.scopes,
            }
            for project in projects.all()
        ]
    if as_json:
        print_json(rows)
    elif rows:
        table = [
            ("*" * it["current"], it["name"], it["folder"], it["identity"], " ".join(it["same_as"]))
            for it in rows
        ]
        print_table([("", "NAME", "FOLDER", "KNOWN BY", "SAME AS"), *table])
    else:
        say("No project has been recorded yet.", err=True)


@command.command()
@click.argument("names", metavar="[PROJECT] NEW_NAME", nargs=-1, required=True)
@project_option
def rename(names: tuple[str, ...], project: str | None) -> None:
    """Give a project another name. No file moves."""
    project, name = _subject_and_object(names, project)
    with open_workspace(project) as workspace:
        if not (name := one_line(workspace.redact(name))) or len(name) > 100:
            raise MemwikiError("A project's name is 1 to 100 characters. Give another.")
        if (taken := workspace.projects.named(name)) and taken.scope not in workspace.scopes:
            raise MemwikiError(
                f"{name!r} is taken. If the two are one, use `memwiki project link`."
            )
        with workspace.writing() as changed:
            changed.extend(workspace.projects.rename(workspace.project, name))
    say(f"{workspace.project.name} is now called {name}.")


@command.command()
@click.argument("names", metavar="[PROJECT] OTHER", nargs=-1, required=True)
@project_option
def link(names: tuple[str, ...], project: str | None) -> None:
    """Say that two projects are one. Readers see both, and no file moves."""
    project, name = _subject_and_object(names, project)
    with open_workspace(name) as other, open_workspace(project) as workspace:
        if other.project.scope in workspace.scopes:
            say("The two are one project already.")
            return
        with workspace.writing() as changed:
            changed.extend(workspace.projects.link(workspace.project, other.project))
    say(f"{workspace.project.folder} and {other.project.folder} now share their memory.")


def _subject_and_object(names: tuple[str, ...], project: str | None) -> tuple[str | None, str]:
    if len(names) > (1 if project else 2):
        raise click.UsageError("Too many names. Put a name with spaces in quotes.")
    return (names[0] if names[1:] else project), names[-1]
