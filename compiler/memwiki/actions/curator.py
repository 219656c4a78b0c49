"""Reporting what needs attention in a project's pages, and making the safe repairs."""

import time
from typing import Any

from memwiki.actions.workspace import Workspace
from memwiki.upkeep.curator import Finding, examine
from memwiki.wiki import editing, history, layout, paths


def curate(workspace: Workspace, *, repair: bool) -> list[dict[str, Any]]:
    """One row for each finding, which says whether it was repaired."""
    root = workspace.place["root"] if workspace.place else ""
    findings = examine(workspace.catalog, [*workspace.scopes, layout.GLOBAL], root, time.time())
    repairable = [finding for finding in findings if repair and finding.is_repairable]
    repaired = [finding for finding in repairable if _repair(workspace, finding)]
    return [
        {
            "kind": finding.kind,
            "path": paths.shown(workspace.scopes, finding.path),
            "message": finding.message,
            "repairable": finding.is_repairable,
            "repaired": finding in repaired,
        }
        for finding in findings
    ]


def _repair(workspace: Workspace, finding: Finding) -> bool:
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
