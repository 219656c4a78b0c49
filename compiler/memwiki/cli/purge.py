"""`memwiki purge`"""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from memwiki.cli._shared import global_option, open_workspace, say
from memwiki_hooks.text import counted

if TYPE_CHECKING:
    from memwiki.actions.workspace import Workspace
    from memwiki.knowledge.proposals import Proposal
    from memwiki.llm.tasks.improve import Improver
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
    from memwiki.llm.tasks.improve import Improver
    from memwiki.upkeep import purging

    if (session and path) or not (session or path or project):
        raise click.UsageError("Give one of --session, --path and --project.")
    with open_workspace(project) as workspace:
        workspace.take_in_backlog(everywhere=True)
        workspace.catalog.rescan()
        target = _target(workspace, session, path, is_global=is_global)
        target = purging.with_other_names(workspace.home, target)
        files = purging.covered_files(workspace.home, target)
        edits = purging.edits_elsewhere(workspace.catalog, target)
        improver = Improver(workspace.catalog, workspace.scopes, workspace.config.machine.name)
        applied = [edit for edit in edits if edit.state == "applied"]
        if confirm:
            reverted = _purge(workspace, target, improver, applied)
        else:
            reverted = list(filter(improver.can_revert, applied))

    verb = "Removed" if confirm else "This would remove"
    more = [f"and {len(files) - _MOST_LISTED:,} more"] * (len(files) > _MOST_LISTED)
    heading = f"{counted(len(files), 'file')}, and every trace in logs, index, site and history"
    _say_list(f"{verb} {heading}", files[:_MOST_LISTED] + more)
    if reverted:
        _say_list(f"{verb} what the model added to", _pages_of(reverted))
    stuck = _pages_of(edit for edit in applied if edit not in reverted)
    remote = purging.OUT_OF_REACH_WITH_REMOTE if workspace.config.sync.remote else ()
    out_of_reach = [
        *(f"what the model added to {page}, which was edited since: remove it" for page in stuck),
        *(f"the model's text in the history of {page}: purge it too" for page in _pages_of(edits)),
        *purging.OUT_OF_REACH,
        *remote,
    ]
    if workspace.home.audit_log.exists():
        out_of_reach.append(f"the names of pages and projects in {workspace.home.audit_log}")
    _say_list("Out of reach", (f"- {line}" for line in out_of_reach))
    if not confirm:
        say("Nothing was changed. Add --confirm to do it; it cannot be undone.")
    elif remote:
        say("The next sync purges the bucket. `memwiki sync` does it now.")


def _target(
    workspace: "Workspace", session: str | None, path: str | None, *, is_global: bool
) -> "Target":
    from memwiki.upkeep import purging
    from memwiki.wiki import paths

    if session:
        return purging.session_target(workspace.catalog, session)
    if path:
        page = paths.for_writing(workspace.home.wiki, workspace.scopes, path, is_global=is_global)
        return purging.page_target(workspace.catalog, page)
    return purging.project_target(workspace.catalog, workspace.scopes)


def _purge(
    workspace: "Workspace", target: "Target", improver: "Improver", edits: list["Proposal"]
) -> list["Proposal"]:
    """Returns the edits that could be reverted."""
    from memwiki.core import locks
    from memwiki.pipeline.stages import Pass, run
    from memwiki.wiki import purges
    from memwiki.wiki.purges import erasing

    home, reverted = workspace.home, []
    with workspace.writing(create=False) as changed:
        # First, because the purge takes the records that say what was added.
        for edit in filter(improver.can_revert, edits):
            improver.revert(edit, "a purge")
            reverted.append(edit)
        changed.append(purges.add(home, time.time(), target.sessions, target.paths, target.blobs))
        changed.extend(erasing.apply_new(home))
    run(Pass(home, site=False), locks.SITE).raise_first_error()
    return reverted


def _pages_of(edits: Iterable["Proposal"]) -> list[str]:
    return sorted({f"wiki/{edit.page}" for edit in edits})


def _say_list(heading: str, lines: Iterable[str]) -> None:
    say(f"{heading}:\n" + "".join(f"  {line}\n" for line in lines))
