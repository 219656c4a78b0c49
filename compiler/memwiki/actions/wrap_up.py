"""Ending a piece of work: the status note, a line in the log and a handoff, in one step."""

import time

from memwiki.actions import pages
from memwiki.actions.workspace import Workspace
from memwiki.core.errors import MemwikiError
from memwiki.handoffs import by_hand
from memwiki.handoffs.offers import find_handoff
from memwiki.wiki import history, paths
from memwiki.wiki.author import Author
from memwiki.wiki.editing import Edit, edit_page, existing_page
from memwiki.wiki.records import Record, add_record


def wrap_up(workspace: Workspace, status: str, log: str, handoff: str, author: Author) -> str:
    """Write all three or none, and say what was written."""
    status, log = workspace.redact(status), pages.short_line(workspace, log)
    handoff = workspace.redact(handoff)
    if not (status and log):
        name = "log" if status else "status"
        raise MemwikiError(f"The {name} is empty, so nothing was written. Give all three parts.")
    wiki, now = workspace.home.wiki, time.time()
    with workspace.writing() as changed:
        status_path = paths.for_writing(wiki, workspace.scopes, "status.md")
        if (wiki / status_path).exists():
            existing_page(wiki, status_path)  # one that must not be rewritten stops us here
        history.keep_version(workspace.home, status_path)
        path = by_hand.write_handoff(wiki, workspace.project.scope, handoff, "", author, now)
        body = status if status.startswith("# ") else f"# Status\n\n{status}"
        edit_page(wiki, status_path, Edit(body), author, now)
        entry = Record("logged", path, now, author.agent, author.session, author.machine, text=log)
        changed.extend([path, status_path, add_record(wiki, entry)])
    written = find_handoff(workspace.catalog, workspace.scopes, path)
    return (
        f"Rewrote status.md of {workspace.project.name}, added “{log}” to the log, and created "
        f"handoff {written.id}, “{written.entry.title}”."
    )
