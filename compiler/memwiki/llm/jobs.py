"""The queue: finished sessions that have a ledger here and no summary in the wiki.

It is read from those, so no job can be lost or doubled. Only the attempts are stored.
"""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memwiki.core.files import write_record
from memwiki.core.home import Home
from memwiki.core.times import iso
from memwiki.wiki.catalog import Catalog, Only
from memwiki.wiki.entry import Entry
from memwiki.wiki.records import read_fields

RECENT_DAYS = 7
IDLE_SECONDS = 30 * 60  # after which a session that sent no end counts as finished
MOST_ATTEMPTS = 3
RETRY_SECONDS = 5 * 60
LEFT_ALONE = -1  # as the attempts of a session that is not to be sent


class Job(NamedTuple):
    page: Entry
    attempts: int = 0
    tried_at: float = 0.0
    is_answered: bool = False  # a killed process stored the summary and left the pages

    @property
    def state(self) -> str:
        """What tells this end of the session from a later one."""
        return iso(self.page.updated)

    @property
    def is_given_up(self) -> bool:
        return self.attempts >= MOST_ATTEMPTS and not self.is_answered

    @property
    def is_due(self) -> bool:
        has_rested = abs(time.time() - self.tried_at) >= RETRY_SECONDS * self.attempts
        return self.is_answered or (has_rested and not self.is_given_up)


def queue(catalog: Catalog, days: int = RECENT_DAYS) -> list[Job]:
    """Untried jobs first, and of those the newest."""
    return sorted(_jobs(catalog, days), key=lambda job: (job.attempts, -job.page.updated))


def note_attempts(home: Home, job: Job, attempts: int) -> None:
    write_record(_file(home, job), {"state": job.state, "attempts": attempts, "at": time.time()})


def finish(home: Home, job: Job) -> None:
    _file(home, job).unlink(missing_ok=True)


def forget_attempts(home: Home) -> None:
    shutil.rmtree(home.llm_attempts, ignore_errors=True)


def ledger_of(home: Home, session: str) -> Path:
    return home.ledger / f"{session}.jsonl"


def _has_ledger(home: Home, session: str) -> bool:
    return any(Path(f"{ledger_of(home, session)}{ending}").exists() for ending in ("", ".gz"))


def _jobs(catalog: Catalog, days: int) -> Iterator[Job]:
    home, now = catalog.home, time.time()
    recent = (now - days * 86400, float("inf"))
    for page in catalog.pages(
        None, ["session"], Only.OF_A_SESSION, Only.READABLE, minor=False, updated=recent
    ):
        is_finished = page.ended or page.updated < now - IDLE_SECONDS
        if not (is_finished and _has_ledger(home, page.session)):
            continue
        job = Job(page)
        tried = read_fields(_file(home, job))
        attempts, at = tried.get("attempts"), tried.get("at")
        if tried.get("state") == job.state and isinstance(attempts, int) and isinstance(at, float):
            job = job._replace(attempts=attempts, tried_at=at)
        records = catalog.records(page.path)
        is_answered = any(
            record.event == "summarised" and record.version == job.state for record in records
        )
        if job.attempts > 0 or not (is_answered or job.attempts == LEFT_ALONE):
            yield job._replace(is_answered=is_answered)


def _file(home: Home, job: Job) -> Path:
    return home.llm_attempts / f"{job.page.session}.json"
