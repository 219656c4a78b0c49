"""How the code here differs from what a handoff's author saw."""

from __future__ import annotations

import os

from memwiki_hooks import files
from memwiki_hooks.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.briefing.shapes import Offer
    from memwiki_hooks.observation import Place

_MOST_NAMED = 6
_GIT_SECONDS = 0.15


def seen_token(path: str, checksum: str) -> str:
    """Names a file and its content in twelve characters."""
    return files.tag(path)[:5] + checksum[:7]


def drift_notes(offer: Offer, place: Place) -> list[str]:
    """Sentences on how the branch, commit and files differ from what the handoff's author saw.

    Git is run only when something differs, which is seldom at a quick change of agents.
    """
    root, commit = place["root"], offer["commit"]
    differing = {
        path: checksum
        for path, token in offer["seen"].items()
        if seen_token(path, checksum := files.checksum(os.path.join(root, path))) != token
    }
    notes = []
    if offer["branch"] and place["branch"] and offer["branch"] != place["branch"]:
        notes.append(f"It was on branch {offer['branch']}; you are on {place['branch']}.")
    is_comparable = bool(commit and place["commit"])
    if is_comparable and not place["commit"].startswith(commit):
        notes += _moved(root, commit)

    gone = [path for path, checksum in differing.items() if checksum == files.GONE]
    changed = [path for path in differing if path not in gone]
    absent = _as_committed(root, commit, changed) if is_comparable and changed else []
    for label, paths in (
        ("Warning: its uncommitted edits are absent here", absent),
        ("Changed since", [path for path in changed if path not in absent]),
        ("Gone, or never here", gone),
    ):
        if paths:
            more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
            notes.append(f"{label}: {', '.join(paths[:_MOST_NAMED])}{more}.")
    return notes


def _moved(root: str, commit: str) -> list[str]:
    counts = _git(root, "rev-list", "--left-right", "--count", f"{commit}...HEAD", "--")
    if counts is None:
        # Git fails for a commit that it lacks, but may also just have been slow.
        if _git(root, "rev-list", "--ignore-missing", "-1", commit, "--") == "":
            return [f"Warning: its commit {commit[:7]} is absent here. Fetch or pull first."]
        return ["HEAD is at another commit."]
    missing, since = map(int, counts.split())
    notes = [f"HEAD has moved on by {counted(since, 'commit')}."] if since else []
    if missing:
        notes.append(f"Warning: this checkout lacks {counted(missing, 'commit')} that it had.")
    return notes


def _as_committed(root: str, commit: str, paths: list[str]) -> list[str]:
    """Those of `paths` that are here just as in `commit`, where the author saw them otherwise."""
    tracked = _git(root, "ls-tree", "-z", "--name-only", commit, "--", *paths) or ""
    options = ("--name-only", "-z", "--no-ext-diff", "--relative")
    edited = _git(root, "diff", *options, commit, "--", *paths) if tracked else None
    if edited is None:
        return []
    return [
        path for path in paths if path in tracked.split("\0") and path not in edited.split("\0")
    ]


def _git(root: str, *arguments: str) -> str | None:
    from memwiki_hooks.git import git

    return git(root, *arguments, seconds=_GIT_SECONDS)
