"""One whole compile, from top to bottom."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from memwiki.core import locks
from memwiki.core.config import Config, load_config
from memwiki.core.errors import MemwikiError, explain
from memwiki.core.home import Home
from memwiki.pipeline import stages
from memwiki.pipeline.ingest import Ingester
from memwiki.pipeline.refresh import rescan
from memwiki_hooks import health


@dataclass
class Outcome:
    observations: int
    sessions: int
    pulled: int = 0
    pushed: int = 0
    rendered: int = 0
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def compile_once(
    home: Home,
    *,
    site: bool = True,
    rebuild: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> Outcome:
    """A stage that fails does not keep the later ones from running."""
    ingester = Ingester(home)
    with stages.reported(home, "compile"):
        if rebuild:
            health.clear(str(home), "pages")
        rebuilt = ingester.rebuild() if rebuild else None
        tally = ingester.drain()
        stages.is_due(home, "rescan", 0)  # whoever waits for a compile wants all edits seen
        rescan(home)
    sessions = tally.sessions | (rebuilt.sessions if rebuilt else set())
    outcome = Outcome(tally.observations, len(sessions))
    outcome.failures += tally.failures + (rebuilt.failures if rebuilt else [])

    config = load_config(home)
    local = partial(stages.LocalWork(home, site=site).run, on_progress)
    _publish(home, config, local, outcome)
    if config.llm.provider:
        with locks.holding(home, locks.LLM):
            has_changed = stages.consult_model(home, config)
        if has_changed:
            _publish(home, config, local, outcome)
    if config.vectors.enabled:
        try:
            with locks.holding(home, locks.VECTORS):
                stages.embed(home, config)
        except (MemwikiError, OSError) as error:
            outcome.failures.append(explain(error))
    return outcome


def _publish(home: Home, config: Config, local: Callable[[], int], outcome: Outcome) -> None:
    if config.sync.remote:
        try:
            with locks.holding(home, locks.SYNC):
                report = stages.sync(home, config)
            outcome.pulled += len(report.pulled)
            outcome.pushed += len(report.pushed)
            outcome.warnings += report.warnings
        except (MemwikiError, OSError) as error:
            outcome.failures.append(explain(error))
    with locks.holding(home, locks.SITE):
        outcome.rendered += local()
