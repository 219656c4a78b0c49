"""Finding where the wiki's site can be opened."""

from collections.abc import Callable

from memwiki.core import locks
from memwiki.core.config import load_config
from memwiki.core.home import Home
from memwiki.publish.addresses import HOME
from memwiki.publish.server import running_address


def address(home: Home, port: int | None, on_progress: Callable[[int, int], None]) -> str:
    """That of the running server, or else that of the files, after bringing them up to date."""
    if served := running_address(home, port or load_config(home).site.port):
        return served
    from memwiki.pipeline.refresh import rescan
    from memwiki.publish.site import SiteBuilder

    home.create()
    rescan(home)
    with locks.holding(home, locks.SITE):
        SiteBuilder(home).build(on_progress)
    return (home.site / HOME).absolute().as_uri()
