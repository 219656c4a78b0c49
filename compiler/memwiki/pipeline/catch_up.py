"""Making one folder's briefing current: its backlog, its hand edits, and the bucket's handoffs."""

from memwiki.core import locks
from memwiki.core.config import tolerant_config
from memwiki.core.home import Home
from memwiki.pipeline.refresh import refresh, write_briefing
from memwiki.wiki import identity, layout, purges
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.projects import Project, Projects
from memwiki_hooks import spool
from memwiki_hooks.briefing import store
from memwiki_hooks.observation import Place


def catch_up(home: Home, place: Place) -> Project:
    """From local files alone."""
    if spool.pending(str(home), place):
        from memwiki.pipeline.ingest import Ingester

        Ingester(home).drain(place)
    with locks.holding(home, locks.INGEST), Catalog.open(home) as catalog:
        purges.settle(home)
        projects = Projects(home)
        project, written = identity.settle(projects, place)
        catalog.update(written)
        scopes = projects.scopes(project)
        catalog.rescan_curated([*scopes, layout.GLOBAL])
        known = store.load(str(home), place)
        if known and store.is_stale(str(home), known):
            for scope in scopes:
                catalog.rescan(f"{scope}/handoffs")
        refresh(catalog)
        write_briefing(catalog, projects, project)
        store.point(str(home), place, project.folder)
    return project


def fetch(home: Home, project: Project) -> None:
    """Add what other machines have put into the bucket, if there is one."""
    config = tolerant_config(home)
    if config.sync.remote:
        from memwiki.sync.fetch import fetch_handoffs

        projects = Projects(home)
        fetch_handoffs(home, config.sync, [member.folder for member in projects.family(project)])
        with locks.holding(home, locks.INGEST), Catalog.open(home) as catalog:
            write_briefing(catalog, projects, project)
