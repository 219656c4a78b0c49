"""The work that follows ingest. None of it holds the ingest lock for long, or delays a handoff."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from memwiki.core import locks
from memwiki.core.config import Config, tolerant_config
from memwiki.core.errors import explain
from memwiki.core.home import Home
from memwiki.ledger.intake import sweep_drafts
from memwiki.ledger.store import compress_if_idle
from memwiki.pipeline.refresh import after_pull, rescan
from memwiki.search.index import SearchIndex
from memwiki.upkeep import purging
from memwiki.wiki import history
from memwiki.wiki.catalog import Catalog
from memwiki_hooks import files, health
from memwiki_hooks.briefing import memory_folder

if TYPE_CHECKING:
    from memwiki.publish.site import SiteBuilder
    from memwiki.sync.exchange import SyncReport

RESCAN_SECONDS = 60
_TIDY_SECONDS = 86400
_SESSION_MEMORY_SECONDS = 30 * 86400


@contextmanager
def reported(home: Home, stage: str) -> Iterator[None]:
    """Leave a failure where `doctor` and the next session start find it."""
    try:
        yield
    except Exception as error:
        health.report(str(home), stage, explain(error), error=error)
        raise
    health.clear(str(home), stage)


def sync(home: Home, config: Config) -> "SyncReport":
    """Hold the sync lock."""
    from memwiki.sync.exchange import exchange

    with reported(home, "sync"):
        return exchange(home, config.sync, partial(after_pull, home))


def consult_model(home: Home, config: Config, seconds: float = float("inf")) -> bool:
    """Hold the LLM lock. True if pages changed. A failure is only reported: the pages stand."""
    from memwiki.llm.jobs import queue

    try:
        with Catalog.open(home) as catalog:
            if not any(job.is_due for job in queue(catalog)):
                return False
        from memwiki.pipeline.consolidating import work_off

        return bool(work_off(home, config, seconds).summarised)
    except Exception as error:
        health.report(str(home), locks.LLM, explain(error), error=error)
        return False


def embed(home: Home, config: Config, seconds: float = float("inf")) -> None:
    """Hold the vectors lock."""
    from memwiki.search import vectors

    with reported(home, locks.VECTORS), Catalog.open(home) as catalog:
        vectors.update(catalog, config.vectors, seconds)


class LocalWork:
    """The site, the search index and the history. A watcher keeps one, and so keeps it warm."""

    def __init__(self, home: Home, *, site: bool = True) -> None:
        self._home, self._site = home, site
        self._committed = -1

    def run(
        self,
        on_progress: Callable[[int, int], None] | None = None,
        rescan_seconds: float = RESCAN_SECONDS,
    ) -> int:
        """Hold the site lock. Returns the number of pages rendered."""
        home, purges, rendered = self._home, purging.unscrubbed(self._home), 0
        failures: list[Exception] = []

        @contextmanager
        def stage(name: str) -> Iterator[None]:
            try:
                with reported(home, name):
                    yield
            except Exception as error:
                failures.append(error)

        if purges.all or is_due(home, "rescan", rescan_seconds):
            with stage("rescan"):
                rescan(home)
        if self._site or (purges.all and home.site.exists()):
            with stage("site"):
                rendered = self._builder.build(on_progress).rendered
            with stage("site-upload"):
                self._upload_site()
        with stage("purge"), Catalog.open(home) as catalog:
            if purges.all:
                purging.scrub(catalog, purges)
        with stage("upkeep"):
            if is_due(home, "tidy", _TIDY_SECONDS):
                _tidy(home)
        with stage("search"), Catalog.open(home) as catalog, SearchIndex.open(catalog):
            pass  # now, so that no search has to wait for it
        with stage("history"), Catalog.open(home) as catalog:
            if shutil.which("git") and (revision := catalog.revision) != self._committed:
                self._committed = revision if history.commit_if_due(home) else self._committed
        if failures:
            raise failures[0]
        return rendered

    def _upload_site(self) -> None:
        config = tolerant_config(self._home)
        if config.site.upload and config.sync.remote:
            from memwiki.sync.site_upload import upload_site

            upload_site(self._home, config.sync, self._builder.built_files())

    @cached_property
    def _builder(self) -> "SiteBuilder":
        from memwiki.publish.site import SiteBuilder

        return SiteBuilder(self._home)


def is_due(home: Home, chore: str, seconds: float) -> bool:
    """True once in every `seconds`, for work whose cost follows the size of the wiki."""
    stamp = home.state / f"last-{chore}"
    # A clock that has been set back makes it due too.
    if abs(time.time() - files.modified_ns(str(stamp)) / 1e9) < seconds:
        return False
    files.make_folder(str(home.state))
    stamp.touch()
    return True


def _tidy(home: Home) -> None:
    sweep_drafts(home)
    for ledger in home.ledger.glob("*.jsonl"):
        with locks.holding(home, locks.INGEST):
            compress_if_idle(ledger, time.time())
    folder = memory_folder(str(home))
    for path in (f"{folder}/{name}" for name in files.names_in(folder)):
        if files.modified_ns(path) / 1e9 < time.time() - _SESSION_MEMORY_SECONDS:
            files.remove(path)
