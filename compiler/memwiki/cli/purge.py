"""`memwiki purge`"""

import time
from typing import TYPE_CHECKING

import click

from memwiki.cli._shared import global_option, open_workspace, say
from memwiki_hooks.text import counted

if TYPE_CHECKING:
    from memwiki.pipeline.workspace import Workspace
    from memwiki.upkeep.purging import Target

_MOST_LISTED = 20


@click.command()
@click.option("--session", metavar="ID", help="A session, by its agent's id or its handoff's.")
@click.option("--path", help="A page of the project.")
@click.option("--project", metavar="NAME", help="Alone: a whole project. With --path: whose page.")
@global_option
@click.option("--confirm", is_flag=True, help="Do it. Without this, only show what would go.")
def command(
    session: str | None, path: str | None, project: str | None, is_global: bool, confirm: bool
) -> None:
    """Remove a session, a page or a project for good, on every machine."""
    from memwiki.upkeep import purging
    from memwiki.wiki import paths

    if (session and path) or not (session or path or project):
        raise click.UsageError("Give one of --session, --path and --project.")
    with open_workspace(project) as workspace:
        workspace.take_in_backlog(everywhere=True)
        home, catalog = workspace.home, workspace.catalog
        catalog.rescan()
        if session:
            target = purging.session_target(catalog, session)
        elif path:
            page = paths.for_writing(home.wiki, workspace.scopes, path, is_global=is_global)
            target = purging.page_target(catalog, page)
        else:
            target = purging.project_target(catalog, workspace.scopes)
        files = purging.covered_files(home, target)
        if confirm:
            _purge(workspace, target)
    verb = "Removed" if confirm else "This would remove"
    say(f"{verb} {counted(len(files), 'file')}, and every trace in logs, index, site and history:")
    more = [f"and {len(files) - _MOST_LISTED:,} more"] * (len(files) > _MOST_LISTED)
    say("".join(f"  {line}\n" for line in files[:_MOST_LISTED] + more))
    remote = purging.OUT_OF_REACH_WITH_REMOTE if workspace.config.sync.remote else ()
    say("Out of reach:\n" + "".join(f"  - {it}\n" for it in purging.OUT_OF_REACH + remote))
    if not confirm:
        say("Nothing was changed. Add --confirm to do it; it cannot be undone.")
    elif remote:
        say("The next sync purges the bucket. `memwiki sync` does it now.")


def _purge(workspace: "Workspace", target: "Target") -> None:
    from memwiki.core import locks
    from memwiki.pipeline.stages import LocalWork
    from memwiki.wiki import purges

    home = workspace.home
    with workspace.writing(create=False) as changed:
        changed.append(purges.add(home, time.time(), target.sessions, target.paths))
        changed.extend(purges.apply_new(home))
    with locks.holding(home, locks.SITE):
        LocalWork(home, site=False).run()
