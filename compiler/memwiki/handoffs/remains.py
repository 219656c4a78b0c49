"""Whether a handoff leaves something to do. Such a one is closed only by a person or by age."""

import os
import re

from memwiki.handoffs.branches import TRUNKS
from memwiki.handoffs.headings import Heading
from memwiki.handoffs.offers import Handoff
from memwiki.sessions.facts import Facts

_OPEN_ITEMS = (Heading.OPEN, Heading.NEXT, Heading.QUESTIONS)
# Transcripts say HEAD where there is no branch, and a redacted name is in no repository.
_BRANCH = re.compile(r"(?!HEAD\Z)[^\s\[…]+")


def facts_of(handoff: Handoff) -> Facts | None:
    """None unless the page says just what was compiled from them."""
    stored = handoff.stored
    return stored.facts if stored and stored.version == handoff.entry.version else None


def nothing_remains(handoff: Handoff) -> bool:
    """No open item, no uncommitted edit, and no task begun after the last commit."""
    if not handoff.sections.keys().isdisjoint(_OPEN_ITEMS):
        return False
    if not (facts := facts_of(handoff)):
        return True
    edits = (file for file in facts.files if not os.path.isabs(file.path))
    has_new_task = bool(facts.commits) and facts.task_start > facts.commits[-1].turn
    return facts.state == "done" and not has_new_task and all(file.is_committed for file in edits)


def may_end(handoff: Handoff, handoffs: list[Handoff]) -> bool:
    """Whether anything that git could show would close it. `handoffs` has its session's others."""
    entry = handoff.entry
    if not (handoff.is_open and _BRANCH.fullmatch(entry.branch)):
        return False
    if entry.branch in TRUNKS and not ((facts := facts_of(handoff)) and facts.commits):
        return False
    twins = (other for other in handoffs if other.entry.session == entry.session != "")
    return all(nothing_remains(one) for one in (handoff, *twins) if one.is_open)
