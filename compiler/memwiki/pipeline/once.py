"""One whole compile, from top to bottom."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from memwiki.core import locks
from memwiki.core.config import Config, load_config, tolerant_config
from memwiki.core.errors import DamagedCacheError, explain
from memwiki.core.home import Home
from memwiki.pipeline import stages
from memwiki.pipeline.ingest import Ingester
from memwiki.pipeline.refresh import rescan


@dataclass
class Outcome:
    observations: int = 0
    sessions: int = 0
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
    ingester, outcome = Ingester(home), Outcome()
    with _carrying_on(outcome), stages.reported(home, "compile"):
        tallies = [ingester.rebuild()] if rebuild else []
        tallies.append(ingester.drain())
        outcome.observations = tallies[-1].observations
        outcome.sessions = len({key for tally in tallies for key in tally.sessions})
        outcome.failures += [failure for tally in tallies for failure in tally.failures]
        stages.is_due(home, "rescan", 0)  # whoever waits for a compile wants all edits seen
        rescan(home)
    with _carrying_on(outcome):
        load_config(home)
    config = tolerant_config(home)
    local = partial(stages.LocalWork(home, site=site).run, on_progress)
    _publish(home, config, local, outcome)
    if config.llm.provider:
        with locks.holding(home, locks.LLM):
            has_changed = stages.consult_model(home, config)
        if has_changed:
            _publish(home, config, local, outcome)
    if config.vectors.enabled:
        with _carrying_on(outcome), locks.holding(home, locks.VECTORS):
            stages.embed(home, config)
    return outcome


def _publish(home: Home, config: Config, local: Callable[[], int], outcome: Outcome) -> None:
    if config.sync.remote:
        with _carrying_on(outcome), locks.holding(home, locks.SYNC):
            report = stages.sync(home, config)
            outcome.pulled += len(report.pulled)
            outcome.pushed += len(report.pushed)
            outcome.warnings += report.warnings
    with _carrying_on(outcome), locks.holding(home, locks.SITE):
        outcome.rendered += local()


@contextmanager
def _carrying_on(outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except DamagedCacheError:
        raise  # it has been removed, and the command starts over
    except Exception as error:
        outcome.failures.append(explain(error))
