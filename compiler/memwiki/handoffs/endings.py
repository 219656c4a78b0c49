"""Closing the handoffs whose work has ended: merged, given up, or past when it was imported."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from memwiki.core.errors import MemwikiError
from memwiki.handoffs.branches import TRUNKS, Branches
from memwiki.handoffs.by_hand import close_handoff
from memwiki.handoffs.offers import Handoff, Reason, newest_work, open_handoffs
from memwiki.handoffs.remains import facts_of, may_end, nothing_remains
from memwiki.handoffs.seen import seen_files
from memwiki.ledger.store import has_worked_in
from memwiki.wiki.author import Author
from memwiki.wiki.catalog import Catalog
from memwiki_hooks import files
from memwiki_hooks.briefing import refs
from memwiki_hooks.drift import seen_token
from memwiki_hooks.observation import Place

Ending = tuple[Handoff, Reason]

_IMPORTED_OPEN_SECONDS = 7 * 86400
_HASH = re.compile("[0-9a-f]{7,64}")
_REQUEST_NUMBER = re.compile(r"/(?:pull|pulls|merge_requests)/(\d+)")


def ended_in_git(
    catalog: Catalog, scopes: list[str], place: Place, seconds: float, *, again: bool = False
) -> list[Ending]:
    """The open handoffs that this clone shows to be merged or given up, as far as time allows.

    Those that were judged since its refs last moved are skipped, unless `again`.
    """
    if not place["git_dir"]:
        return []
    home = str(catalog.home)
    stamp, judged = refs.stamp(place), set() if again else refs.judged(home, place)
    branches = Branches(place, seconds)
    endings: list[Ending] = []
    waiting = open_handoffs(catalog, scopes)
    for handoff in waiting:
        if branches.seconds_left <= 0:
            break
        if handoff.entry.version in judged:
            continue
        reason = None
        with suppress(OSError, MemwikiError):  # the catalogue names a page that cannot be read
            reason = _reason(catalog, handoff, branches) if may_end(handoff, waiting) else None
        if reason:
            endings.append((handoff, reason))
        else:
            judged.add(handoff.entry.version)
    refs.note_judged(home, place, stamp, judged & {handoff.entry.version for handoff in waiting})
    return endings


def past_when_imported(
    catalog: Catalog, scopes: list[str], sessions: Collection[str]
) -> list[Ending]:
    """All of these sessions' handoffs but the project's newest and last week's unfinished ones."""
    waiting = open_handoffs(catalog, scopes)
    newest, recent = newest_work(waiting), time.time() - _IMPORTED_OPEN_SECONDS
    return [
        (handoff, "imported")
        for handoff in waiting
        if handoff.entry.session in sessions and handoff is not newest
        if handoff.at < recent or nothing_remains(handoff)
    ]


def record_endings(catalog: Catalog, endings: list[Ending], machine: str) -> list[str]:
    """Write a closing record for each, and return the paths. The caller holds the ingest lock."""
    wiki, author, now = catalog.home.wiki, Author("", "", machine, None), time.time()
    return [
        close_handoff(wiki, handoff, author, now, reason)
        for handoff, reason in endings
        if catalog.get(handoff.entry.path)  # else it has been purged meanwhile
    ]


def _reason(catalog: Catalog, handoff: Handoff, branches: Branches) -> Reason | None:
    branch, commit = handoff.entry.branch, _last_commit(handoff)
    if _is_merged(handoff, commit, branches):
        reason: Reason = "merged"
    elif branches.is_gone(branch, commit) and _is_of_clone(catalog, handoff, branches.place):
        reason = "branch-gone"
    else:
        return None
    return reason if facts_of(handoff) or _was_all_committed(handoff, commit, branches) else None


def _last_commit(handoff: Handoff) -> str:
    facts = facts_of(handoff)
    made = facts.commits[-1].hash if facts and facts.commits else ""
    return next(filter(_HASH.fullmatch, (made, handoff.page.text("commit"))), "")


def _is_merged(handoff: Handoff, commit: str, branches: Branches) -> bool:
    facts, branch = facts_of(handoff), handoff.entry.branch
    if facts and not facts.commits:
        return False
    if branch in (*TRUNKS, branches.default):
        # A commit here may be one step of many, until it is pushed.
        return bool(facts and commit) and branches.is_published(commit)
    if facts and facts.is_pushed and facts.pull_requests:
        numbers = [_REQUEST_NUMBER.search(request.url) for request in facts.pull_requests]
        if all(number and number[1] in branches.merged_requests for number in numbers):
            return True
    if not (commit and branches.is_merged(commit, branch)):
        return False
    # Without facts the commit may be only where the branch began, unless it holds the edits.
    has_edits = not handoff.entry.written and bool(seen_files(handoff.page))
    return bool(facts) or has_edits or not branches.may_be_fork_point(commit)


def _was_all_committed(handoff: Handoff, commit: str, branches: Branches) -> bool:
    """Whether its commit has each file as its author last saw it."""
    for path, token in seen_files(handoff.page).items():
        content = branches.content(commit, path) if commit else None
        if seen_token(path, files.checksum_of(content)) != token:
            return False
    return True


def _is_of_clone(catalog: Catalog, handoff: Handoff, place: Place) -> bool:
    """Elsewhere its branch may never have been. A clone made since then is another clone."""
    is_older = place["created"] / 1e9 <= handoff.at
    return is_older and has_worked_in(catalog.home, handoff.entry.session, place["git_dir"])
