"""`compile --watch`. Events only wake it up: what to do is always read from the folders."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from memwiki.core import locks
from memwiki.core.config import tolerant_config
from memwiki.core.errors import MemwikiError, explain
from memwiki.core.home import Home
from memwiki.core.restart import Staleness
from memwiki.pipeline import stages
from memwiki.pipeline.ingest import Ingester
from memwiki.pipeline.refresh import after_pull, rescan
from memwiki.wiki import layout
from memwiki.wiki.catalog import Catalog
from memwiki_hooks import compiler, files, health, spool, system
from memwiki_hooks.text import counted

# How long events within a turn may wait. A turn's end never does.
SPOOL_SECONDS = 2.0
# While file events come, a rescan only makes up for one that was lost unannounced.
_SAFETY_SECONDS = 900
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]
_EVERYTHING = ""


class Watcher(events.FileSystemEventHandler):
    def __init__(self, home: Home, say: Callable[[str], None], *, site: bool) -> None:
        self._staleness = Staleness(home)
        self.home, self.config, self._say, self._site = home, tolerant_config(home), say, site
        self.stopping = threading.Event()
        self._ingester = Ingester(home)
        self._wake, self._wake_local = threading.Event(), threading.Event()
        self._wake_models = threading.Event()
        self._edited: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._followers: list[Callable[[], None]] = [self._wake_local.set]
        self._last_failure: dict[str, str] = {}
        self._revision, self._next_look = -1, 0.0
        self._surroundings: tuple[object, ...] = ()
        self._observer: BaseObserver | None = None
        self._observed: dict[Path, int] = {}
        self._wiki = home.wiki

    def run(self) -> str:
        """Watch until stopped, or until there is a reason to restart, which is returned.

        Call it within `alone()`.
        """
        # A site build in another thread must not hold up a handoff at each system call.
        sys.setswitchinterval(0.0002)
        with self._observing():
            self._start(self._work_locally)
            if self.config.llm.provider or self.config.vectors.enabled:
                self._followers.append(self._wake_models.set)
                self._start(self._work_with_models)
            if self.config.sync.remote:
                from memwiki.sync.loop import SyncLoop

                loop = SyncLoop(self.home, self.config.sync, partial(after_pull, self.home))
                self._followers.append(loop.wake)
                self._start(partial(loop.run, self.stopping, self._staleness.have_settings_changed))
            stages.is_due(self.home, "rescan", 0)
            while not self.stopping.is_set():
                self._wake.clear()
                if reason := self._reason_to_restart():
                    return reason
                self._keep_observing()
                self._look_around()
                if not self._edited.empty() or spool.pending(str(self.home)):
                    self._attempt("compile", self._compile)
                self._wake.wait(SPOOL_SECONDS)
        return ""

    def _reason_to_restart(self) -> str:
        """Looking at all the code is too slow to do before each turn."""
        if time.monotonic() < self._next_look and not self._staleness.have_settings_changed():
            return ""
        self._next_look = time.monotonic() + SPOOL_SECONDS
        return self._staleness.reason_to_restart()

    def stop(self) -> None:
        for event in (self.stopping, self._wake, self._wake_local, self._wake_models):
            event.set()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, map(os.fsdecode, (event.src_path, event.dest_path))):
            if Path(name).is_relative_to(self._wiki):
                path = Path(name).relative_to(self._wiki).as_posix()
                if path == "." or layout.belongs(path):  # lost events are told of the top folder
                    self._edited.put(_EVERYTHING if event.is_directory else path)
                    self._wake.set()
            elif spool.kind_of(name) in spool.CHECKPOINTS:
                self._wake.set()

    def _look_around(self) -> None:
        """Notice what no event tells of: a deleted lock or site, or a fault to show."""
        with suppress(OSError):
            system.try_lock(
                compiler.lock_path(str(self.home), compiler.WATCHER_LOCK)
            )  # and keep it
        stages_at_fault = sorted(problem["stage"] for problem in health.problems(str(self.home)))
        surroundings = (self.home.site.exists(), *stages_at_fault)
        if surroundings != self._surroundings:
            self._surroundings = surroundings
            self._wake_local.set()

    def _compile(self) -> None:
        tally = self._ingester.drain()
        for line in tally.failures:
            self._say(line)
        if tally.sessions:
            taken = counted(tally.observations, "observation")
            self._say(f"Compiled {taken} of {counted(len(tally.sessions), 'session')}.")
        edited = [self._edited.get() for _ in range(self._edited.qsize())]
        if _EVERYTHING in edited:
            rescan(self.home)
        elif edited:
            after_pull(self.home, edited)
        with Catalog.open(self.home) as catalog:
            revision = catalog.revision
        if revision != self._revision:
            self._revision = revision
            for wake in self._followers:
                wake()

    def _work_locally(self) -> None:
        local = stages.LocalWork(self.home, site=self._site)

        def work() -> None:
            with locks.holding(self.home, locks.SITE):
                local.run(
                    rescan_seconds=_SAFETY_SECONDS if self._observer else stages.RESCAN_SECONDS
                )

        self._repeat(work, self._wake_local)

    def _work_with_models(self) -> None:
        def work() -> None:
            config = tolerant_config(self.home)  # anew, since a restart may still be to come
            if config.llm.provider:
                with locks.holding(self.home, locks.LLM):
                    stages.consult_model(self.home, config, stages.RESCAN_SECONDS)
            if config.vectors.enabled:
                with locks.holding(self.home, locks.VECTORS):
                    stages.embed(self.home, config, stages.RESCAN_SECONDS)

        self._repeat(work, self._wake_models)

    def _repeat(self, work: Callable[[], None], wake: threading.Event) -> None:
        while not self.stopping.is_set():
            wake.wait(stages.RESCAN_SECONDS)
            wake.clear()
            if not self.stopping.is_set():
                self._attempt("", work)

    def _attempt(self, stage: str, work: Callable[[], None]) -> None:
        """A failure is said once, and tried again at the next wake-up."""
        try:
            with stages.reported(self.home, stage) if stage else nullcontext():
                work()
        except Exception as error:
            if self._last_failure.get(stage) != explain(error):
                self._say(f"Error: {explain(error)}")
            self._last_failure[stage] = explain(error)
            self.stopping.wait(1)
        else:
            self._last_failure.pop(stage, None)

    def _start(self, work: Callable[[], None]) -> None:
        threading.Thread(target=work, daemon=True).start()

    @contextmanager
    def alone(self) -> Iterator[None]:
        try:
            # Hooks take this lock for a moment, to see whether a watcher runs.
            with locks.holding(self.home, compiler.WATCHER_LOCK, timeout=1):
                yield
        except locks.BusyError:
            raise MemwikiError(
                f"A watcher is already running on {self.home}. Use that one."
            ) from None

    @contextmanager
    def _observing(self) -> Iterator[None]:
        self.home.create()
        files.make_folder(spool.folder(str(self.home)))
        try:
            self._keep_observing()
            yield
        finally:
            self._stop_observing()
            self.stop()

    def _keep_observing(self) -> None:
        """A watch ends with its folder, so one that has been replaced needs a new watch."""
        # Linux would watch a link instead of its folder, and macOS reports resolved paths.
        wiki = Path(os.path.realpath(self.home.wiki))
        present = {}
        for folder in (wiki, Path(os.path.realpath(spool.folder(str(self.home))))):
            with suppress(OSError):
                present[folder] = folder.stat().st_ino
        emitters = self._observer.emitters if self._observer else ()
        if present == self._observed and all(emitter.is_alive() for emitter in emitters):
            return
        self._stop_observing()
        self._wiki, self._observed, self._observer = wiki, present, Observer()
        try:
            for folder in present:
                self._observer.schedule(
                    self, str(folder), recursive=folder == wiki, event_filter=_CHANGES
                )
            self._observer.start()
        except OSError as error:
            self._stop_observing()
            self._say(f"File events are not available ({error}), so only the timers will wake me.")
        if wiki in present:
            self._edited.put(_EVERYTHING)

    def _stop_observing(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = None
