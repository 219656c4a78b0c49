"""`memwiki open`"""

import click

from memwiki.cli._shared import progress, say
from memwiki.core.home import Home


@click.command("open")
@click.option("--port", type=click.IntRange(1, 65535), help="Where the server runs, if elsewhere.")
@click.option("--print", "only_print", is_flag=True, help="Print the address and open nothing.")
def command(port: int | None, only_print: bool) -> None:
    """Open the wiki's site in a browser.

    Uses the server of `memwiki compile --serve` if that runs. Otherwise it brings the site's files
    up to date and opens those.
    """
    import webbrowser

    from memwiki.core.config import load_config
    from memwiki.publish.server import running_address

    home = Home.open()
    address = running_address(home, port or load_config(home).site.port) or _built(home)
    say(address)
    if not only_print and not webbrowser.open(address):
        say("No browser was found. Open that address yourself.", err=True)


def _built(home: Home) -> str:
    from memwiki.core.locks import SITE, holding
    from memwiki.pipeline.refresh import rescan
    from memwiki.publish.addresses import HOME
    from memwiki.publish.site import SiteBuilder

    home.create()
    rescan(home)
    with holding(home, SITE), progress("Building the site") as on_progress:
        SiteBuilder(home).build(on_progress)
    return (home.site / HOME).absolute().as_uri()
