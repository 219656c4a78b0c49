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

    from memwiki.actions import site

    with progress("Building the site") as on_progress:
        address = site.address(Home.open(), port, on_progress)
    say(address)
    if not only_print and not webbrowser.open(address):
        say("No browser was found. Open that address yourself.", err=True)
