"""`memwiki curator`"""

import time
from typing import TYPE_CHECKING

import click

from memwiki.cli._shared import json_option, open_workspace, print_json, project_option, say
from memwiki_hooks.text import counted

if TYPE_CHECKING:
    from memwiki.actions.workspace import Workspace
    from memwiki.upkeep.curator import Finding


@click.command()
@click.option("--apply", is_flag=True, help="Mend links to moved pages, and delete exact copies.")
@project_option
@json_option
def command(apply: bool, project: str | None, as_json: bool) -> None:
    """Report cold, duplicate and outdated pages, and dangling links."""
    from memwiki.upkeep.curator import examine
    from memwiki.wiki import layout, paths

    with open_workspace(project) as workspace:
        root = workspace.place["root"] if workspace.place else ""
        findings = examine(workspace.catalog, [*workspace.scopes, layout.GLOBAL], root, time.time())
        repaired = [it for it in findings if apply and it.is_repairable and _repair(workspace, it)]
    rows = [
        {
            "kind": it.kind,
            "path": paths.shown(workspace.scopes, it.path),
            "message": it.message,
            "repairable": it.is_repairable,
            "repaired": it in repaired,
        }
        for it in findings
    ]
    if as_json:
        print_json(rows)
        return
    for row in rows:
        done = " (repaired)" if row["repaired"] else ""
        say(f"{row['kind']}: {row['path']} {row['message']}{done}")
    if repaired:
        say(f"Made {counted(len(repaired), 'repair')}. `memwiki restore-page --path P` undoes one.")
    elif repairable := sum(it.is_repairable for it in findings):
        say(f"`memwiki curator --apply` repairs {repairable} of these.")
    elif not findings:
        say("Nothing needs attention.")


def _repair(workspace: "Workspace", finding: "Finding") -> bool:
    from memwiki.wiki import editing, history

    wiki, path = workspace.home.wiki, finding.path
    with workspace.writing() as changed:
        if not (wiki / path).exists():
            return False
        history.keep_version(workspace.home, path)
        changed.append(path)
        if finding.replace:
            return editing.retarget_link(wiki, path, *finding.replace)
        editing.delete_page(wiki, path, finding.delete)
        return True
