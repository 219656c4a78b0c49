"""Syncing by hand, and listing what a sync took away."""

from memwiki.core import locks
from memwiki.core.home import Home
from memwiki.pipeline import refresh
from memwiki.pipeline.stages import Pass, run
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.protocol.replica.loss_log import Event
from memwiki.sync.report import SyncReport
from memwiki.sync.stores.store import Progress
from memwiki.sync.worktree.missing import Decision
from memwiki.upkeep.purging import unscrubbed
from memwiki_hooks.compiler import compile_soon


def sync_now(
    home: Home, progress: Progress, *, repair: bool, decision: Decision, undo: int | None
) -> SyncReport:
    """Take in hand edits, exchange changes with the remote, and finish any purge that came."""
    refresh.rescan(home)
    options = {"repair": repair, "progress": progress, "decision": decision, "undo": undo}
    job = Pass(home, site=False, sync_options=options)
    (done := run(job, locks.SYNC)).raise_first_error()
    if unscrubbed(home).all:  # the site, the index and the history still hold the text
        run(job, locks.SITE).raise_first_error()
    if (report := done.syncs[0]).pulled:
        compile_soon(str(home))  # so that the site shows what came, clashes included
    return report


def undoable_losses(home: Home) -> list[Event]:
    with Replica.scratch_copy(home) as replica:
        return replica.loss_log.events()
