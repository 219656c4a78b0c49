"""What the shell offers for an option's value. A fault only means no offer."""

from contextlib import suppress

import click

from memwiki.core.errors import MemwikiError


def projects(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from memwiki.core.home import Home
    from memwiki.wiki.projects import Projects

    with suppress(MemwikiError, OSError):
        return sorted(
            {
                project.name
                for project in Projects(Home.open()).all()
                if project.name.startswith(typed)
            }
        )
    return []


def pages(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from memwiki.actions.workspace import Workspace

    with suppress(MemwikiError, OSError), Workspace.open(ctx.params.get("project")) as workspace:
        entries = (entry for scope in workspace.scopes for entry in workspace.catalog.below(scope))
        return [
            entry.inner_path
            for entry in entries
            if entry.inner_path.startswith(typed) and not entry.session
        ]
    return []
